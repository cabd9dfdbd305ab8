/** What would have Gemini CLI write a file, run a program, or open a further folder, outside its rules for tools. */
export const UNSET_VARIABLES = [
  'SANDBOX',
  'RIPGREP_CONFIG_PATH',
  'GEMINI_WRITE_SYSTEM_MD',
  'GEMINI_DEBUG_LOG_FILE',
  'GEMINI_CONTEXT_TRACE_DIR',
  'GEMINI_TELEMETRY_OUTFILE',
  'GEMINI_CLI_ACTIVITY_LOG_TARGET',
  'GEMINI_CLI_IDE_WORKSPACE_PATH',
  'GEMINI_CLI_IDE_SERVER_STDIO_COMMAND',
];
