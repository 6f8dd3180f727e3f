#include "ortprof/cli/program.hpp"

int main(int argc, char** argv) { return ortprof::run_program({argv + 1, argv + argc}); }
