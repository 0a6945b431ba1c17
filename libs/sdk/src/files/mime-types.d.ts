declare module 'mime-types' {
  export function lookup(path: string): string | false;
  export function extension(mediaType: string): string | false;
}
