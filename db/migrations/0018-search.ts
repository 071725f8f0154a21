// Postgres's own parser keeps paths and host names whole, cannot split Chinese, and depends on the
// locale. Here a word is a run of letters and digits, or one character of a script without spaces.
// The two cuts keep any message within what a tsvector and an index entry can hold.
export const search = String.raw`
create function search_words(content text) returns tsvector
language plpgsql immutable strict parallel safe cost 1000 as $$
begin
  return array_to_tsvector(array(
    select left(word[1], 40) from regexp_matches(lower(left(content, 250000)),
      '[0-9a-z\u00c0-\u0dff\u1000-\u1fff]+|[\u0e00-\u0eff\u3040-\U0003ffff]', 'g') word));
end $$;

-- The writer that fills the pending list has to empty it, and a short one keeps that brief.
create index messages_words on messages using gin (search_words(text))
  with (gin_pending_list_limit = 256);

-- The planner's statistics would keep words that retention has erased.
alter index messages_words alter column 1 set statistics 0;
`;
