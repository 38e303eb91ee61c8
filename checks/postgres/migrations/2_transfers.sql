CREATE TYPE channel AS ENUM ('card', 'wire');

CREATE TABLE transfers (
    id uuid PRIMARY KEY,
    account int NOT NULL REFERENCES accounts,
    channel channel NOT NULL,
    details jsonb
);

CREATE INDEX ON transfers (account);
