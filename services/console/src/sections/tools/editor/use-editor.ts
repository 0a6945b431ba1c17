import { useState } from 'react';
import { etagOf, Name, type Tool, type ToolInput, type WebhookTarget } from '#contracts';
import { type Json, type JsonObject, objectOf, ownValue, stringifyJson } from '#json';
import { fieldError, path, useAction, useCan } from '../../../api';
import { conflictIn, saveOver } from '../../../definitions/conditional-save';
import type { Conflict } from '../../../definitions/conflict-dialog';
import { faultsOfHeaders } from '../../../definitions/header-fields';
import { refusalOfNames } from '../../../definitions/name-field';
import { type Draft, toast, useDraft } from '../../../kit';
import { type Fault, faultsOf, refusalOf } from '../forms/faults';
import { fieldsOf, type SchemaField } from '../forms/schema-fields';
import { TOOL_PATHS } from '../links';
import { useInheritedParameters } from './use-inherited-parameters';
import { bodyOf, bodyOfVersion, formOf, isSource, type ToolForm } from './tool-form';
import { useCreation } from './use-creation';
import { type Preview, usePreview } from './use-preview';

export type Step = 'parameters' | 'calling' | 'result';
export type Place = Step | 'settings';

const BLANK = formOf('', { parameters: { type: 'object', properties: {} } });

const PLACES: [RegExp, Place][] = [
  [/^(name|description|parameters|examples)/, 'parameters'],
  [/^target\.(headers|callback)/, 'settings'],
  [/^(target|mode|mock|once)/, 'calling'],
  [/^result/, 'result'],
];

export interface Editor {
  draft: Draft<ToolForm>;
  form: ToolForm;
  patch: (fields: Partial<ToolForm>) => void;
  /** The form, as far as it can be read. */
  body: ToolInput;
  saved?: Tool;
  /** The saved target, if the form is of the same type. A stored credential stays only there. */
  storedTarget: Partial<WebhookTarget>;
  /** The parameters of the workflow or agent that it runs, while it states none. */
  inherited?: JsonObject;
  /** For `NameFaults`. */
  nameFaults: Map<string, string>;
  isNew: boolean;
  isReadOnly: boolean;
  preview: Preview;
  /** Why the settings have no preview. */
  previewFault?: Error;
  /** What is wrong now, and what the last save was refused for. */
  faults: Fault[];
  errorAt: (field: string) => string | undefined;
  save: () => void;
  isSaving: boolean;
  saveError: Error | null;
  conflict?: Conflict;
}

interface EditorOptions {
  saved?: Tool;
  onSaved?: (tool: Tool) => void;
  /** Asked to show the part of the editor that a refusal speaks of. */
  onFault: (place: Place) => void;
}

export function useEditor({ saved, onSaved, onFault }: EditorOptions): Editor {
  const draft = useDraft(
    saved ? `tool.${saved.name}` : 'new-tool',
    saved ? formOf(saved.name, bodyOfVersion(saved)) : BLANK,
    saved && etagOf(saved),
  );
  const form = draft.value;
  const { body, faults: unread } = bodyOf(form);
  const inherited = useInheritedParameters(body);
  const effective = { ...body, parameters: inherited ?? body.parameters };
  const preview = usePreview(
    effective,
    body.mock && { output: body.mock.output, arguments: sampleArguments(effective) },
  );
  const creation = useCreation();
  const [nameFaults] = useState(() => new Map<string, string>());
  const storedTarget = (saved?.target?.type === form.source ? saved.target : {}) as Partial<WebhookTarget>;
  const [sentText, setSentText] = useState<string>();

  const saving = useAction(
    async ({ sent, etag }: { sent: ToolForm; etag: string | null }) => {
      const { body, faults } = bodyOf(sent);
      if (!saved) faults.unshift(...faultsOfName(sent.name));
      if (isSource(sent.source)) {
        for (const { name, message } of faultsOfHeaders(sent.headers, storedTarget.headers))
          faults.push({ field: `target.headers.${name}`, message });
      }
      if (faults.length > 0) throw refusalOf(faults);
      return saved
        ? saveOver<Tool>(path`/v1/tools/${sent.name}`, body, etag)
        : creation.create(sent.name, body);
    },
    {
      refresh: TOOL_PATHS,
      inlineError: true,
      done: 'Tool saved',
      onSuccess(tool, { sent }) {
        draft.markSaved(sent, etagOf(tool));
        onSaved?.(tool);
      },
    },
  );

  function save(sent: ToolForm, etag: string | null): void {
    setSentText(stringifyJson(sent));
    saving.mutate(
      { sent, etag },
      {
        onError(error) {
          const [fault] = faultsOf(error);
          if (fault) onFault(PLACES.find(([fields]) => fields.test(fault.field))?.[1] ?? 'settings');
        },
      },
    );
  }

  function conflictWith(current: Tool | undefined): Conflict {
    const theirs = current && formOf(form.name, bodyOfVersion(current));
    return {
      base: bodyOf(draft.readBase()).body,
      mine: body,
      theirs: theirs && bodyOf(theirs).body,
      save(merged) {
        const [sent, etag] = [formOf(form.name, merged), current ? etagOf(current) : null];
        draft.rebase(sent, theirs ?? BLANK, etag);
        save(sent, etag);
      },
      dismiss: saving.reset,
    };
  }

  const saveError = sentText === stringifyJson(form) ? saving.error : null;
  const conflict = conflictIn<Tool>(saveError);
  const blocking = [
    ...unread.filter(({ field }) => /^(parameters|examples|outputs)/.test(field)),
    ...(preview.shown?.errors ?? []),
  ];
  const faults = faultsOf(saveError).length > 0 ? faultsOf(saveError) : blocking;
  return {
    draft: {
      ...draft,
      discard() {
        draft.discard();
        if (!saved) creation.forget();
      },
    },
    form,
    patch: draft.patch,
    body,
    saved,
    storedTarget,
    inherited,
    nameFaults,
    isNew: !saved,
    isReadOnly: !useCan('define'),
    preview,
    previewFault: blocking.length > 0 ? refusalOf(blocking) : (preview.error ?? undefined),
    faults,
    errorAt: (field) => fieldError(refusalOf(faults), field),
    save() {
      const refusal = refusalOfNames(nameFaults);
      if (refusal) toast.error(refusal.message);
      else if (draft.isDirty || !saved) save(form, draft.etag);
    },
    isSaving: saving.isPending,
    saveError,
    conflict: conflict && conflictWith(conflict.current),
  };
}

function faultsOfName(name: string): Fault[] {
  const isValid = new RegExp(Name.pattern!).test(name) && !/^\.\.?$/.test(name);
  return isValid ? [] : [{ field: 'name', message: `must be ${Name.description}` }];
}

function sampleArguments({ parameters = {}, inputs }: ToolInput): JsonObject {
  return objectOf(
    fieldsOf(parameters).map((field) => [
      field.name,
      ownValue(inputs, field.name)?.default ?? exampleOf(field),
    ]),
  );
}

function exampleOf({ name, schema, choices }: SchemaField): Json {
  const [example] = Array.isArray(schema.examples) ? schema.examples : [];
  return example ?? schema.default ?? choices[0] ?? `(${name})`;
}
