import type { ReactNode } from 'react';
import type { ExpectedCall } from '#contracts';
import { unlessEmpty } from '../../../definitions/emptiness';
import { named, schemaOfTool } from '../../../definitions/library';
import { NameSelect } from '../../../definitions/name-select';
import { parametersOf } from '../../../definitions/parameters';
import { ValueFields } from '../../../definitions/value-fields';
import styles from '../suites.module.css';
import { faultOfTool, type PartProps } from './case-props';

/** A tool and some of its arguments, which an expected call and a result both have. */
export function CallFields<Call extends ExpectedCall>({
  value,
  onChange,
  field,
  scope,
}: PartProps<Call>): ReactNode {
  const { library, errorOf } = scope;
  const parameters = parametersOf(schemaOfTool(named(library.tools, value.tool)));
  return (
    <>
      <NameSelect
        label="Tool"
        placeholder="Choose a tool"
        items={library.tools}
        value={value.tool}
        error={faultOfTool(scope, value.tool, `${field}.tool`)}
        onChange={(tool) => onChange({ ...value, tool, arguments: undefined })}
      />
      {value.tool && (
        <div className={styles.values}>
          <ValueFields
            parameters={parameters.map((parameter) => ({ ...parameter, description: undefined }))}
            placeholder="Any value"
            undeclaredFault={parameters.length > 0 ? 'The tool has no such parameter.' : undefined}
            noun={parameters.length === 0 ? 'argument' : undefined}
            value={value.arguments}
            errorOf={(name) => errorOf(`${field}.arguments.${name}`)}
            onChange={(given) => onChange({ ...value, arguments: unlessEmpty(given) })}
          />
        </div>
      )}
    </>
  );
}
