declare module "*.css" {
  const text: string;
  export default text;
}

declare module "*.py" {
  const text: string;
  export default text;
}

declare module "*.txt" {
  const text: string;
  export default text;
}

/** The module with all that it imports, as the text of one script. */
declare module "*?script" {
  const text: string;
  export default text;
}
