#pragma once

#include "ortprof/base/users_program.hpp"
#include "ortprof/program/session_log.hpp"

namespace ortprof {

/// Splits a program's wall time, and lays its sessions' starts and runs out along it.
Program account_for(std::vector<std::string> command, const ProgramOutcome& outcome,
                    const recording::ProgramLog& log, std::span<const LoggedSession> sessions);

}  // namespace ortprof
