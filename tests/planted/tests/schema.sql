DROP SCHEMA IF EXISTS planted CASCADE;
CREATE SCHEMA planted;
CREATE TABLE planted.accounts (id int PRIMARY KEY, balance int NOT NULL);
CREATE TABLE planted.payments (id text PRIMARY KEY);
INSERT INTO planted.accounts VALUES (1, 100), (2, 100);
