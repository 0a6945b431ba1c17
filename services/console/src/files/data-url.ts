export async function dataUrlOf(blob: Blob): Promise<string> {
  const reader = new FileReader();
  await new Promise((onload, reject) =>
    Object.assign(reader, { onload, onerror: () => reject(reader.error) }).readAsDataURL(blob),
  );
  return reader.result as string;
}
