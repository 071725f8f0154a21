export async function indexing(): Promise<void> {}
