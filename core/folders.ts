/** A folder with more files and folders than this was surely picked by mistake. */
export const MAX_FOLDER_ENTRIES = 50_000;

/** Whether a name, or any part of a path, is something that tools leave in a folder unasked. */
export function isClutter(path: string): boolean {
  return /(^|\/)(\.|(node_modules|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini)(\/|$))/.test(path);
}
