/* Damage that libelf would accept, and then hide from us or spend unbounded time on. */
#pragma once

#include <gelf.h>

#include "base/error.h"

/* Call it before reading any section. */
MUST_USE struct error *elf_check_layout(Elf *elf, const GElf_Ehdr *header);
