// Stands in for `taskkill /T /F /PID n`, because Wine 8's ignores /T. Like Windows's, it follows only living parents.
#include <windows.h>
#include <tlhelp32.h>

static UINT64 creationTime(HANDLE process) {
  UINT64 created = 0, unused[3];
  GetProcessTimes(process, (FILETIME *)&created, (FILETIME *)unused, (FILETIME *)unused + 1, (FILETIME *)unused + 2);
  return created;
}

static BOOL endTree(DWORD pid, UINT64 notBefore) {
  HANDLE process = OpenProcess(PROCESS_TERMINATE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
  if (!process || creationTime(process) < notBefore || pid == GetCurrentProcessId()) return FALSE;
  HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32 entry = {sizeof entry};
  BOOL ended = TerminateProcess(process, 1);
  for (BOOL found = Process32First(snapshot, &entry); found; found = Process32Next(snapshot, &entry))
    if (entry.th32ParentProcessID == pid) endTree(entry.th32ProcessID, creationTime(process));
  return ended;
}

int main(int count, char **args) {
  if (count != 5 || strcmp(args[1], "/T") || strcmp(args[2], "/F") || strcmp(args[3], "/PID")) return 1;
  return endTree(atoi(args[4]), 0) ? 0 : 128;
}
