import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { ToolInput, ToolPreview, ToolPreviewInput } from '#contracts';
import { parseStoredJson, stringifyJson } from '#json';
import { api, useReach } from '../../../api';

const TYPING_PAUSE_MS = 250;
const CLOSED = new Error('A limited key cannot ask for one.');

export interface Preview {
  /** The last answer, which may be for earlier settings. */
  shown?: ToolPreview;
  isCurrent: boolean;
  error: Error | null;
}

/** Asks the server, whose own code decides what a model sees. */
export function usePreview(tool: ToolInput, sample: ToolPreviewInput['sample']): Preview {
  const { parameters, examples, inputs, outputs, result } = tool;
  const wanted = stringifyJson({ parameters, examples, inputs, outputs, result, sample });
  const [asked, setAsked] = useState(wanted);
  useEffect(() => {
    const timer = setTimeout(() => setAsked(wanted), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [wanted]);

  const { wholeTenant } = useReach();
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ['/v1/tool-previews', asked],
    queryFn: ({ signal }) => api.post<ToolPreview>('/v1/tool-previews', parseStoredJson(asked), { signal }),
    enabled: wholeTenant,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 0,
  });
  return {
    shown: data,
    isCurrent: asked === wanted && !isPlaceholderData,
    error: wholeTenant ? error : CLOSED,
  };
}
