#!/usr/bin/env node
import { launch } from "../launcher/children.js";
import { rove } from "../launcher/rove.js";

await launch(() => rove(process.argv.slice(2)));
