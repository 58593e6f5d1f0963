/** The binary to start. `bursar install` and the npm package each put a module with its full path in this one's place. */
export const BINARY: string = "bursar";
