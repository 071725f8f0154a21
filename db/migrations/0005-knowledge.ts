export const knowledge = "";
