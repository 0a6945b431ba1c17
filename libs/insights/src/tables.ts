/** For a migration of each service that counts work. */
export const INSIGHT_TABLES = `
  -- Rows stay for seconds, and have no index, so that adding one costs the work's commit little.
  CREATE TABLE insight_endings (tenant_id uuid NOT NULL, endings text NOT NULL);

  CREATE TABLE insight_rollups (
    tenant_id uuid NOT NULL,
    interval text COLLATE "C" NOT NULL,
    -- Which of tool, agent and model the row is for, as in "tool,agent", or "all" for those, the status and the error code.
    breakdown text COLLATE "C" NOT NULL,
    start timestamptz NOT NULL,
    is_test boolean NOT NULL,
    kind text COLLATE "C" NOT NULL,
    -- These are empty for work without one, and where they are no part of the breakdown.
    tool text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    model text COLLATE "C" NOT NULL,
    status text COLLATE "C" NOT NULL,
    error_code text COLLATE "C" NOT NULL,
    sums text NOT NULL,
    PRIMARY KEY (tenant_id, interval, breakdown, start, is_test, kind, tool, agent, model, status, error_code)
  ) WITH (fillfactor = 80);
  CREATE INDEX insight_rollups_by_age ON insight_rollups (interval, start)`;
