export async function retention(): Promise<void> {}
