import {
  autocompletion,
  type Completion,
  type CompletionSource,
  insertCompletionText,
} from '@codemirror/autocomplete';
import { Prec } from '@codemirror/state';
import { Decoration, EditorView, keymap } from '@codemirror/view';
import { type ReactNode, use, useLayoutEffect, useMemo, useRef } from 'react';
import { solePlaceholder } from '#placeholders';
import { CodeEditor, type CodeEditorProps } from '../kit/code-editor';
import styles from './definitions.module.css';
import { ReadOnly } from './editable';
import type { Described } from './picker';

export const SYSTEM_PATHS = ['now', 'time', 'hour', 'calendar', 'conversation_id', 'user', 'from', 'to'].map(
  (key) => `system.${key}`,
);

// As the orchestrator reads a mention: not after a character of an address.
const NOT_IN_ADDRESS = String.raw`(?<![\p{L}\p{N}_.+@-])`;
const OPEN_MENTION = new RegExp(String.raw`${NOT_IN_ADDRESS}@[\w.-]*$`, 'u');
const TOKENS = new RegExp(String.raw`${NOT_IN_ADDRESS}@[\w.-]*\w|\{[^{}\s]+\}`, 'gu');
const TOKEN = Decoration.mark({ class: styles.token });

/** The names after "@" in a prompt, each once. */
export function mentionsIn(prompt: string): string[] {
  const tokens = prompt.match(TOKENS) ?? [];
  return [...new Set(tokens.filter((token) => token.startsWith('@')).map((token) => token.slice(1)))];
}

// An open list of suggestions still takes Enter first.
const SUBMIT_ON_ENTER = Prec.high(
  keymap.of([
    {
      key: 'Enter',
      run({ dom }) {
        dom.closest('form')?.requestSubmit();
        return true;
      },
    },
  ]),
);

interface Suggestions {
  /** Offered after "{". */
  paths?: readonly string[];
  mentions?: {
    /** Offered after "@". */
    choices: readonly Described[];
    /** Those that the model is given, and so are marked. */
    offered: readonly string[];
    onPick: (name: string) => void;
  };
}

/** Text with placeholders and, in a prompt, mentions of tools. */
export function TemplateEditor({
  paths,
  mentions,
  submitsOnEnter,
  ...editor
}: CodeEditorProps & Suggestions & { submitsOnEnter?: boolean }): ReactNode {
  const latest = useRef<Suggestions>({});
  useLayoutEffect(() => {
    latest.current = { paths, mentions };
  });
  const completion = useMemo(
    () =>
      autocompletion({
        icons: false,
        interactionDelay: 0,
        override: [mentionSource(() => latest.current), pathSource(() => latest.current)],
      }),
    [],
  );
  const offered = mentions?.offered.join(' ') ?? '';
  const extensions = useMemo(
    () => [completion, marksOf(offered.split(' ')), submitsOnEnter ? SUBMIT_ON_ENTER : []],
    [completion, offered, submitsOnEnter],
  );
  return <CodeEditor {...editor} readOnly={use(ReadOnly)} extensions={extensions} />;
}

function mentionSource(read: () => Suggestions): CompletionSource {
  return ({ state, pos }) => {
    const { mentions } = read();
    const typed = OPEN_MENTION.exec(state.sliceDoc(state.doc.lineAt(pos).from, pos))?.[0];
    if (!mentions || !typed) return null;
    const options = mentions.choices.map(({ name, description }): Completion => ({
      label: name,
      detail: description?.slice(0, 60),
      apply(view, _, from, to) {
        view.dispatch(insertCompletionText(view.state, `${name} `, from, to));
        read().mentions?.onPick(name);
      },
    }));
    return { from: pos - typed.length + 1, options, validFor: /^[\w.-]*$/ };
  };
}

function pathSource(read: () => Suggestions): CompletionSource {
  return (context) => {
    const typed = context.matchBefore(/\{[\w.[\]-]*/);
    if (!typed) return null;
    const close = context.state.sliceDoc(context.pos, context.pos + 1) === '}' ? '' : '}';
    const options = (read().paths ?? []).map((label) => ({ label, apply: label + close }));
    return { from: typed.from + 1, options, validFor: /^[\w.[\]-]*$/ };
  };
}

function marksOf(offered: string[]): ReturnType<typeof EditorView.decorations.compute> {
  const isKnown = (token: string): boolean =>
    token.startsWith('@') ? offered.includes(token.slice(1)) : solePlaceholder(token) !== undefined;
  return EditorView.decorations.compute(['doc'], ({ doc }) => {
    const known = [...doc.toString().matchAll(TOKENS)].filter(([token]) => isKnown(token));
    return Decoration.set(known.map(({ index, 0: token }) => TOKEN.range(index, index + token.length)));
  });
}
