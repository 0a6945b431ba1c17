// Lists the public names of the SDKs and the command, and compares the proto and the settings.
const { execFileSync, spawnSync } = require('node:child_process');
const { join } = require('node:path');
const { isDeepStrictEqual } = require('node:util');
const ts = require('typescript');

const BUF_FOUND_BREAKS = 100;

function removed(before, after) {
  if (before.length === 0) throw new Error('Found no names to compare.');
  return before.filter((name) => !after.includes(name)).map((name) => `${name} is gone`);
}

/** Each exported value and type, with its public members. */
function typeScriptExports(entryFile) {
  const program = ts.createProgram([entryFile], { module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(entryFile));
  const isPublic = ({ valueDeclaration }) =>
    !valueDeclaration || !(ts.getCombinedModifierFlags(valueDeclaration) & ts.ModifierFlags.Private);
  const values = require(entryFile.replace(/\.d\.ts$/, '.js'));
  const types = checker.getExportsOfModule(module).flatMap((exported) => {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const members = checker.getDeclaredTypeOfSymbol(symbol).getProperties().filter(isPublic);
    // The name of a member such as [Symbol.asyncIterator] ends in a number that differs between programs.
    return [exported.name, ...members.map(({ name }) => `${exported.name}.${name.replace(/@\d+$/, '')}`)];
  });
  return [...types, ...Object.keys(values).map((name) => `the value ${name}`)];
}

/** Each name in `__all__`, with its public members and their parameters. */
function pythonExports(packageFolder) {
  const script = join(__dirname, 'python_exports.py');
  return execFileSync('python3', [script, packageFolder], { encoding: 'utf8' }).trim().split('\n');
}

/** Each command, with its arguments and flags, as `--help` gives them. */
function commandLine(program, path = []) {
  const help = execFileSync(process.execPath, [program, ...path, '--help'], { encoding: 'utf8' });
  const command = ['toolbus', ...path].join(' ');
  const names = [
    command,
    `${command}: ${help.split('\n')[0].match(/<.*?>/g)?.length ?? 0} required arguments`,
  ];
  for (const section of help.split('\n\n').filter((text) => !text.startsWith('Arguments:'))) {
    for (const [, term] of section.matchAll(/^ {2}(\S+(?: \S+)*)/gm)) {
      const [word] = term.split(' ');
      const value = term.includes('<') ? ' <value>' : '';
      if (word.startsWith('-'))
        names.push(...term.match(/(?<!\S)-[\w-]+/g).map((flag) => `${command} ${flag}${value}`));
      else if (word !== 'help') names.push(...commandLine(program, [...path, word]));
    }
  }
  return names;
}

function protoBreaks(before, after) {
  const args = [require.resolve('@bufbuild/buf/bin/buf'), 'breaking', after, '--against', before];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  if (status !== 0 && status !== BUF_FOUND_BREAKS) throw new Error(`buf failed: ${stderr}`);
  return stdout.split('\n').filter(Boolean);
}

/** An installation's settings must go on meaning the same, and go on being enough. */
function settingBreaks(before, after) {
  const byVariable = (settings) => new Map(Object.values(settings).map((each) => [each.variable, each]));
  const [old, current] = [byVariable(before), byVariable(after)];
  const breaks = removed([...old.keys()], [...current.keys()]);
  // Copied, so that objects of two builds compare by their fields alone.
  const defaultOf = ({ fallback }) => structuredClone(fallback);
  for (const [variable, setting] of current) {
    const was = old.get(variable);
    if (was && !isDeepStrictEqual(defaultOf(was), defaultOf(setting)))
      breaks.push(`${variable} has another default`);
    for (const service of setting.requiredBy ?? []) {
      if (!was?.requiredBy?.includes(service)) breaks.push(`${variable} is now required by ${service}`);
    }
  }
  return breaks;
}

module.exports = { commandLine, protoBreaks, pythonExports, removed, settingBreaks, typeScriptExports };
