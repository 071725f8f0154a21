export const sleeping = "select";
