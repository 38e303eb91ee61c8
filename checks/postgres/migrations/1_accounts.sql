CREATE TYPE tier AS ENUM ('free', 'gold');

CREATE TABLE accounts (
    id int PRIMARY KEY,
    owner text NOT NULL,
    tier tier NOT NULL DEFAULT 'free',
    balance bigint NOT NULL CHECK (balance >= 0)
);
