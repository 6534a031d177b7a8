"""Tables, queries and the local PostgreSQL server."""
