export const proposals = "";
