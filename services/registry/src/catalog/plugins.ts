import { type TObject, Type } from '@sinclair/typebox';
import {
  type BuiltinName,
  BUILTINS,
  CalConfig,
  Closed,
  ConfigText,
  type InstalledPlugin,
  type Plugin,
} from '#contracts';
import type { JsonObject } from '#json';

export interface PluginTool {
  name: BuiltinName;
  /** The setting behind each field of its `config`, where the names differ. */
  renamed?: Record<string, string>;
}

export interface PluginDefinition {
  name: string;
  description: string;
  settings: TObject;
  tools: PluginTool[];
}

const optionalText = Type.Optional(ConfigText);

export const PLUGINS: PluginDefinition[] = [
  {
    name: 'calculator',
    description: 'Arithmetic in exact decimals.',
    settings: BUILTINS.calculate.config,
    tools: [{ name: 'calculate' }],
  },
  {
    name: 'time',
    description: "Date and time-zone arithmetic. The local zone is the agent's, unless you set one.",
    settings: BUILTINS.get_time.config,
    tools: [{ name: 'get_time' }, { name: 'time_between' }],
  },
  {
    name: 'open_meteo',
    description:
      'Places and their weather, from Open-Meteo. Commercial use needs an API key, or servers of your own.',
    settings: Closed({ api_key: optionalText, geocoding_url: optionalText, forecast_url: optionalText }),
    tools: [
      { name: 'find_place', renamed: { base_url: 'geocoding_url' } },
      { name: 'get_weather', renamed: { base_url: 'forecast_url' } },
    ],
  },
  {
    name: 'searxng',
    description: 'Web search through your SearXNG server, which must list json in search.formats.',
    settings: BUILTINS.search_searxng.config,
    tools: [{ name: 'search_searxng' }],
  },
  {
    name: 'brave_search',
    description: 'Web search through the Brave Search API.',
    settings: BUILTINS.search_brave.config,
    tools: [{ name: 'search_brave' }],
  },
  {
    name: 'call_control',
    description: 'End a call, or transfer it to a number that you set.',
    settings: BUILTINS.transfer_call.config,
    tools: [{ name: 'end_call' }, { name: 'transfer_call' }],
  },
  {
    name: 'cal_com',
    description:
      'Free times and bookings in Cal.com. Give an event type ID, or its slug with a username or team slug.',
    settings: CalConfig,
    tools: [{ name: 'check_availability_cal' }, { name: 'book_appointment_cal' }],
  },
  {
    name: 'code_writer',
    description: 'Writes and changes code with one of your models. It runs none.',
    settings: BUILTINS.write_code.config,
    tools: [{ name: 'write_code' }],
  },
];

export function listingOf(
  { name, description, settings, tools }: PluginDefinition,
  installed: InstalledPlugin[],
): Plugin {
  return {
    name,
    description,
    settings: settings as JsonObject,
    tools: tools.map((tool) => {
      const { description, parameters } = BUILTINS[tool.name];
      return { name: tool.name, description, parameters };
    }),
    installed,
  };
}
