#include "cli/command.h"
#include "cli/dispatch.h"
#include "compat/compat.h"

int main(int argc, char **argv)
{
    commands_add(compat_commands);
    return cli_main(argc, argv);
}
