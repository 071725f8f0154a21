export const schedules = "select";
