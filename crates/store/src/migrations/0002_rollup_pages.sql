-- A report reads every rollup in its range, and most of that went into fetching columns one by one.

-- Not by renaming, which would parse the whole schema again in every new ledger.
CREATE TABLE pages AS
SELECT quarter, session, context, min_input, shape, page FROM (
    SELECT min(place), quarter, session, context, min_input, shape, json_group_array(json_array(
               json_array(quarter, session, context, min_input, shape), calls,
               json_array(total_input, uncached_input, cache_read, cache_write, cache_write_long, output, reasoning,
                          web_searches, file_searches, reported_nanos)) ORDER BY place) AS page
    FROM (SELECT *, row_number() OVER (ORDER BY quarter, session, context, min_input, shape) - 1 AS place FROM rollups)
    GROUP BY place / 64);

DROP TABLE rollups;

-- Derived: the counted calls, summed so that any zone, distinct sessions and price tiers stay exact.
CREATE TABLE rollups (
    -- The key of the page's first rollup. UTC quarter hours since 1970.
    quarter   INTEGER NOT NULL,
    session   INTEGER NOT NULL,
    context   INTEGER NOT NULL,
    -- The lower bound of the context's band that each request's input falls in.
    min_input INTEGER NOT NULL,
    -- A bit for each known measure; or minus the row of a call so large that a sum with it could overflow.
    shape     INTEGER NOT NULL,
    -- A JSON array of up to 64 rollups in the order of their keys, each as [[key], calls, [measures]].
    page      TEXT NOT NULL,
    UNIQUE (quarter, session, context, min_input, shape)
) STRICT;

INSERT INTO rollups SELECT * FROM pages;
DROP TABLE pages;
