import { parse } from 'smol-toml';

/** Undefined for text that is not TOML. The tool whose file it is will say why. */
export function parseToml(text: string): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}
