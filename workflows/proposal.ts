export async function proposal(_id: string): Promise<void> {}
