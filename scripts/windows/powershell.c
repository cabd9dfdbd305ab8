// Stands in for PowerShell, which under Wine prints nothing. It answers only the hub's query for processes.
// Each start adds a byte to the file that POWERSHELL_LOG names, POWERSHELL_BROKEN makes it fail, and
// POWERSHELL_HANGS names a file: once that exists, it adds its pid there and hangs.
#include <windows.h>
#include <stdio.h>
#include <tlhelp32.h>

// .NET counts time from the year 1, and Windows from 1601.
#define TICKS_BEFORE_1601 504911232000000000ULL

int main(void) {
  const char *script = GetCommandLineA(), *filter = strstr(script, "'ProcessId="), *log = getenv("POWERSHELL_LOG");
  if (log) fputc('.', fopen(log, "a"));
  FILE *hung = getenv("POWERSHELL_HANGS") ? fopen(getenv("POWERSHELL_HANGS"), "r+") : NULL;
  if (hung) {
    fseek(hung, 0, SEEK_END);
    fprintf(hung, "%lu\n", GetCurrentProcessId());
    fclose(hung);
    Sleep(INFINITE);
  }
  if (getenv("POWERSHELL_BROKEN") || !strstr(script, "Win32_Process")) return 1;

  HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32 entry = {sizeof entry};
  for (BOOL found = Process32First(snapshot, &entry); found; found = Process32Next(snapshot, &entry)) {
    if (filter && atoi(filter + strlen("'ProcessId=")) != entry.th32ProcessID) continue;
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, entry.th32ProcessID);
    UINT64 created, unused[3];
    if (!GetProcessTimes(process, (FILETIME *)&created, (FILETIME *)unused, (FILETIME *)unused + 1, (FILETIME *)unused + 2)) continue;
    printf("%lu %lu %llu\n", entry.th32ProcessID, entry.th32ParentProcessID, created + TICKS_BEFORE_1601);
  }
  return 0;
}
