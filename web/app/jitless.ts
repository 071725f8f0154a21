import { z } from "zod";

// Otherwise zod tries eval, which the content security policy reports as a violation.
z.config({ jitless: true });
