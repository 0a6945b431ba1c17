import type { ReactNode } from 'react';
import { PORTABLE_TOOL_NAME } from '#contracts';
import { Card, CodeBlock, JsonView, Loading, Notice } from '../../../kit';
import { Markdown } from '../../../kit/markdown';
import styles from '../tools.module.css';
import type { Editor } from './use-editor';

export function Captioned({ caption, children }: { caption: string; children: ReactNode }): ReactNode {
  return (
    <div className="field">
      <div className="field-label">{caption}</div>
      {children}
    </div>
  );
}

export function UserText({ text, isTemplate }: { text: string; isTemplate: boolean }): ReactNode {
  return (
    <Captioned caption="The user sees">
      <div className={styles.bubble} role="group" aria-label="The user sees">
        <Markdown text={text} images={isTemplate ? 'load' : 'ask'} />
      </div>
    </Captioned>
  );
}

export function ModelText({ text }: { text: string }): ReactNode {
  return (
    <Captioned caption="The model is told">
      <CodeBlock label="The model is told" text={text} maxHeight={160} />
    </Captioned>
  );
}

function PreviewCard({
  title,
  editor,
  children,
}: {
  title: string;
  editor: Editor;
  children: ReactNode;
}): ReactNode {
  const { preview, previewFault } = editor;
  return (
    <div className={styles.aside} aria-busy={!preview.isCurrent}>
      <Card title={title}>
        {previewFault ? (
          <Notice tone="warning">No preview: {previewFault.message}</Notice>
        ) : preview.shown ? (
          children
        ) : (
          <Loading />
        )}
      </Card>
    </div>
  );
}

export function ModelPreview({ editor, withReply }: { editor: Editor; withReply?: boolean }): ReactNode {
  const {
    visible_parameters: parameters,
    visible_examples: examples,
    model_content,
  } = editor.preview.shown ?? {};
  const { description, target } = editor.body;
  const { name } = editor.form;
  return (
    <PreviewCard title="What the model sees" editor={editor}>
      <JsonView
        label="The tool as the model sees it"
        maxHeight={withReply ? 300 : 460}
        value={{ name, description, parameters, examples }}
      />
      {name !== '' && !PORTABLE_TOOL_NAME.test(name) && (
        <p className="muted small">
          Some providers refuse a name like this, so a model is given an alias for it.
        </p>
      )}
      {target?.type === 'workflow' && (
        <p className="muted small">The workflow supplies a description and parameters that are left empty.</p>
      )}
      {withReply && model_content !== undefined && <ModelText text={model_content} />}
    </PreviewCard>
  );
}

export function ResultPreview({ editor }: { editor: Editor }): ReactNode {
  const { text, model_content } = editor.preview.shown ?? {};
  return (
    <PreviewCard title="Preview" editor={editor}>
      {model_content === undefined ? (
        <p className="muted">Enter a sample reply to see what the user and the model get.</p>
      ) : (
        <>
          {text !== undefined && <UserText text={text} isTemplate={editor.form.resultType === 'template'} />}
          <ModelText text={model_content} />
        </>
      )}
    </PreviewCard>
  );
}
