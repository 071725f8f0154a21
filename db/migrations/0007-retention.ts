export const retention = "";
