#include "graft/tool.h"

int main(int argc, char** argv) { return graft::RunTool(argc, argv); }
