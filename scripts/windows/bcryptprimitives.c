// Gives Wine 8 what the Windows builds of Codex and Claude Code need from the system. Both load this library.
#include <windows.h>

BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG size);

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T size) { return SystemFunction036(buffer, size); }

// Wine lacks this call, which is only a hint to the memory manager.
static DWORD WINAPI discardNothing(PVOID address, SIZE_T size) { return ERROR_SUCCESS; }

// Wine gives a second unlock another error than Windows does, and Codex stops on it.
static BOOL WINAPI unlockAsWindows(HANDLE file, DWORD low, DWORD high, DWORD sizeLow, DWORD sizeHigh) {
  if (UnlockFile(file, low, high, sizeLow, sizeHigh)) return TRUE;
  SetLastError(ERROR_NOT_LOCKED);
  return FALSE;
}

static void redirectImport(const char *function, void *replacement) {
  char *program = (char *)GetModuleHandleA(NULL);
  IMAGE_NT_HEADERS *headers = (void *)(program + ((IMAGE_DOS_HEADER *)program)->e_lfanew);
  DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  for (IMAGE_IMPORT_DESCRIPTOR *library = (void *)(program + imports); library->Name; library++) {
    INT64 *name = (void *)(program + library->OriginalFirstThunk), *slot = (void *)(program + library->FirstThunk);
    for (; *name; name++, slot++) {
      // A negative entry is an import by number. A name follows a hint of two bytes.
      if (*name < 0 || strcmp(program + *name + 2, function) != 0) continue;
      DWORD protection;
      VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &protection);
      *slot = (INT64)replacement;
    }
  }
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, PVOID reserved) {
  if (reason != DLL_PROCESS_ATTACH) return TRUE;
  redirectImport("DiscardVirtualMemory", discardNothing);
  redirectImport("UnlockFile", unlockAsWindows);
  return TRUE;
}
