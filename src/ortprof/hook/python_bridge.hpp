#pragma once

namespace ortprof::hook {

/// Runs python/ortprof/_hook.py in the interpreter that is importing ORT, and so holds the GIL.
void start_python_hook(void* (*find_symbol)(void*, const char*)) noexcept;

}  // namespace ortprof::hook
