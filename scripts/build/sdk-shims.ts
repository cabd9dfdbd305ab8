// Stands in for the MCP SDK's platform module, whose JSON Schema validator is a third of the code that start-up loads.
// The SDK uses it only for elicitation and for tools declared in raw JSON Schema. The hub has neither.

export class DefaultJsonSchemaValidator {
  getValidator(): never {
    throw new Error('The bundle has no JSON Schema validator. See scripts/build/sdk-shims.ts.');
  }
}

export const { process } = globalThis;
