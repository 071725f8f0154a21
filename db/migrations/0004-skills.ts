export const skills = "";
