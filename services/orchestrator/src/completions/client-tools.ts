import { type ClientTool, invalidField, type Setup } from '#contracts';
import { normaliseParametersAsync } from '#schema';
import type { OfferedTool } from '../providers';
import { everyOfferedName, roomBeside } from '../prompts/offers';

/** A clash is refused: either winner would send a call to somebody who was not meant to get it. */
export async function checkedClientTools(tools: ClientTool[], setup: Setup): Promise<OfferedTool[]> {
  const room = roomBeside(setup);
  if (tools.length > room) throw invalidField('tools', `may hold at most ${room} beside the agent's own.`);

  const agentsNames = everyOfferedName(setup);
  const checked: OfferedTool[] = [];
  for (const [index, { name, description, parameters }] of tools.entries()) {
    const field = `tools[${index}].function`;
    const isRepeated = tools.findIndex((tool) => tool.name === name) < index;
    if (isRepeated || agentsNames.has(name)) {
      const owner = isRepeated ? 'an earlier tool' : "one of the agent's tools";
      throw invalidField(`${field}.name`, `must change: "${name}" is the name of ${owner}.`);
    }
    checked.push({
      name,
      description,
      parameters: await normaliseParametersAsync(parameters, `${field}.parameters`),
    });
  }
  return checked;
}
