/* Chooses the command, runs it, and turns what happened into messages and an exit status. */
#pragma once

int cli_main(int argc, char **argv);
