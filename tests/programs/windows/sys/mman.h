/* As much of mmap as the gate's guard pages need, for MinGW. */
#pragma once

#ifdef _WIN32
#include <windows.h>

#define PROT_NONE 0
#define PROT_READ 0
#define PROT_WRITE 0
#define MAP_FAILED NULL
#define mmap(address, bytes, ...) VirtualAlloc(address, bytes, MEM_RESERVE, PAGE_NOACCESS)
#define mprotect(address, bytes, ...) !VirtualAlloc(address, bytes, MEM_COMMIT, PAGE_READWRITE)
#define munmap(address, bytes) VirtualFree(address, 0, MEM_RELEASE)
#endif
