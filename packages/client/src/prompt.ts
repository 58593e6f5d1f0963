/** `opencode run` puts a prompt in double quotes, and the judge would take it for something quoted, not asked. */
export function asTyped(prompt: string): string {
  const [quoted, text] = /^"(.*?)(?<!\\)"(?=\n|$)/s.exec(prompt) ?? [];
  if (!quoted || !text || /(?<!\\)"/.test(text)) return prompt;
  return text.replaceAll('\\"', '"') + prompt.slice(quoted.length);
}
