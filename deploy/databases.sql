-- Sluice and Temporal each get a role that can connect to its own databases alone.
\set sluice `cat /passwords/sluice/password`
\set temporal `cat /passwords/temporal/password`

CREATE ROLE sluice LOGIN PASSWORD :'sluice';
CREATE ROLE temporal LOGIN PASSWORD :'temporal';

CREATE DATABASE sluice OWNER sluice;
CREATE DATABASE temporal OWNER temporal;
CREATE DATABASE temporal_visibility OWNER temporal;
REVOKE ALL ON DATABASE sluice, temporal, temporal_visibility FROM PUBLIC;
