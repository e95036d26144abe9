SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA spinslip;
CREATE FUNCTION spinslip.account_lock(account bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    RETURN ((('01110011011100000110100101101110'::"bit")::bigint << 32) + account);
CREATE FUNCTION spinslip.admit(account bigint, token uuid) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(spinslip.account_lock(account));
    IF token IS NULL THEN
        RETURN EXISTS (SELECT FROM spinslip.accounts WHERE id = account);
    END IF;
    RETURN EXISTS (SELECT FROM spinslip.live_tokens WHERE account_id = account AND id = token);
END
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE spinslip.accounts (
    id bigint NOT NULL,
    name text NOT NULL,
    public boolean DEFAULT true NOT NULL,
    time_zone text DEFAULT 'UTC'::text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    public_history boolean DEFAULT false NOT NULL
);
ALTER TABLE spinslip.accounts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME spinslip.accounts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE spinslip.changed_days (
    account_id bigint NOT NULL,
    id bigint NOT NULL,
    day date NOT NULL
);
ALTER TABLE spinslip.changed_days ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME spinslip.changed_days_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE spinslip.counted_days (
    account_id bigint NOT NULL,
    day date NOT NULL,
    plays integer NOT NULL,
    keys bigint[] NOT NULL,
    counts integer[] NOT NULL
);
CREATE TABLE spinslip.covers (
    account_id bigint NOT NULL,
    url_sha256 bytea NOT NULL,
    jpeg bytea,
    fetched_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE spinslip.import_matches (
    account_id bigint NOT NULL,
    import_id bigint NOT NULL,
    play_id uuid NOT NULL,
    imported_id uuid NOT NULL,
    source text NOT NULL
);
CREATE TABLE spinslip.imports (
    account_id bigint NOT NULL,
    id bigint NOT NULL,
    file_name text NOT NULL,
    format text NOT NULL,
    fingerprint bytea NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone
);
ALTER TABLE spinslip.imports ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME spinslip.imports_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE spinslip.installation (
    only_row boolean DEFAULT true NOT NULL,
    jwt_secret text,
    first_started_at timestamp with time zone,
    probed_at timestamp with time zone,
    base_url text,
    CONSTRAINT installation_only_row_check CHECK (only_row)
);
CREATE TABLE spinslip.tokens (
    account_id bigint NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    label text NOT NULL,
    sha256 bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    last_used_at timestamp with time zone,
    expires_at timestamp with time zone,
    session_sha256 bytea,
    legacy_md5 text
);
CREATE VIEW spinslip.live_tokens AS
 SELECT tokens.account_id,
    tokens.id,
    tokens.label,
    tokens.sha256,
    tokens.created_at,
    tokens.last_used_at,
    tokens.expires_at,
    tokens.session_sha256,
    tokens.legacy_md5
   FROM spinslip.tokens
  WHERE ((tokens.expires_at IS NULL) OR (tokens.expires_at > clock_timestamp()));
CREATE TABLE spinslip.migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE spinslip.now_playing (
    account_id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    duration_ms integer,
    title text NOT NULL,
    artist text NOT NULL,
    album text,
    track_id text,
    artwork_url text,
    url text,
    isrc text
);
CREATE TABLE spinslip.owner_passes (
    sha256 bytea NOT NULL,
    kind text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT owner_passes_kind_check CHECK ((kind = ANY (ARRAY['link'::text, 'session'::text])))
);
CREATE TABLE spinslip.plays (
    account_id bigint NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    track_key bigint NOT NULL,
    import_id bigint,
    id uuid NOT NULL,
    duration_ms integer,
    deleted boolean DEFAULT false NOT NULL,
    source text NOT NULL,
    title text NOT NULL,
    artist text NOT NULL,
    album text,
    track_id text,
    artwork_url text,
    url text,
    isrc text,
    played_ms integer
);
CREATE TABLE spinslip.rejected_batches (
    account_id bigint NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    body_sha256 bytea NOT NULL,
    body bytea NOT NULL,
    error text NOT NULL,
    received_at timestamp with time zone NOT NULL,
    replayed_at timestamp with time zone
);
CREATE TABLE spinslip.song_stats (
    account_id bigint NOT NULL,
    track_id_sha256 bytea NOT NULL,
    track_id text NOT NULL,
    title text NOT NULL,
    artist text NOT NULL,
    album text,
    play_count integer NOT NULL,
    last_played_at timestamp with time zone,
    reported_at timestamp with time zone NOT NULL,
    import_id bigint
);
CREATE TABLE spinslip.totals (
    account_id bigint NOT NULL,
    key bigint NOT NULL,
    folded_key bigint NOT NULL,
    plays bigint NOT NULL,
    kind smallint NOT NULL,
    magnitude smallint GENERATED ALWAYS AS (((2)::double precision * ln((GREATEST(plays, (1)::bigint))::double precision))) STORED NOT NULL,
    has_twins boolean DEFAULT false NOT NULL,
    name text NOT NULL,
    artist text
)
WITH (fillfactor='80');
INSERT INTO spinslip.accounts OVERRIDING SYSTEM VALUE VALUES (1, 'me', true, 'Europe/Oslo', '2026-12-27 06:04:37.402834+00', false);
INSERT INTO spinslip.accounts OVERRIDING SYSTEM VALUE VALUES (2, 'side-b', false, 'Asia/Kathmandu', '2026-12-27 06:04:38.259666+00', true);
INSERT INTO spinslip.changed_days OVERRIDING SYSTEM VALUE VALUES (2, 4, '2022-05-01');
INSERT INTO spinslip.changed_days OVERRIDING SYSTEM VALUE VALUES (2, 9, '2024-02-01');
INSERT INTO spinslip.changed_days OVERRIDING SYSTEM VALUE VALUES (1, 12, '2024-01-03');
INSERT INTO spinslip.changed_days OVERRIDING SYSTEM VALUE VALUES (1, 13, '2024-01-20');
INSERT INTO spinslip.counted_days VALUES (1, '2023-03-03', 1, '{8229041954389934925,-3032836314034128096,5402391726853766558}', '{1,1,1}');
INSERT INTO spinslip.counted_days VALUES (1, '2024-01-04', 1, '{8535049880134983737,9073550854514139611,-495422270125071228}', '{1,1,1}');
INSERT INTO spinslip.counted_days VALUES (1, '2024-01-02', 3, '{4433107720295043482,2651378322506681510,3756083485100195219,-1020870324971747783,8883275646607378271,-7600909598950646081,-2390886107454972252,-7169012829711525754}', '{1,1,1,1,1,1,1,1}');
INSERT INTO spinslip.counted_days VALUES (1, '2023-03-01', 2, '{-6180015019159538593,3961096801537950244,5402391726853766558,-3032836314034128096}', '{1,1,2,2}');
INSERT INTO spinslip.counted_days VALUES (1, '2024-01-01', 3, '{-1617417948467951834,2651378322506681510,-7169012829711525754,4433107720295043482}', '{2,3,1,1}');
INSERT INTO spinslip.counted_days VALUES (1, '2024-01-03', 2, '{-7697069324031627195,2498874883527911030,2090624980202044639,2598616479180725761}', '{2,2,1,1}');
INSERT INTO spinslip.covers VALUES (1, '\xb6d6daa66bb5adb424c6e9800fe04d0dc17ec76d41ed44fcaa49c5d6214b4a8c', '\xffd8ffe000104a46494600010200000100010000ffc000110800a800a803011100021101031101ffdb0043000604040504040605050506060607090e0909080809120d0d0a0e1512161615121414171a211c17181f1914141d271d1f2223252525161c292c28242b21242524ffdb00430106060609080911090911241814182424242424242424242424242424242424242424242424242424242424242424242424242424242424242424242424242424ffc4001f0000010501010101010100000000000000000102030405060708090a0bffc400b5100002010303020403050504040000017d01020300041105122131410613516107227114328191a1082342b1c11552d1f02433627282090a161718191a25262728292a3435363738393a434445464748494a535455565758595a636465666768696a737475767778797a838485868788898a92939495969798999aa2a3a4a5a6a7a8a9aab2b3b4b5b6b7b8b9bac2c3c4c5c6c7c8c9cad2d3d4d5d6d7d8d9dae1e2e3e4e5e6e7e8e9eaf1f2f3f4f5f6f7f8f9faffc4001f0100030101010101010101010000000000000102030405060708090a0bffc400b51100020102040403040705040400010277000102031104052131061241510761711322328108144291a1b1c109233352f0156272d10a162434e125f11718191a262728292a35363738393a434445464748494a535455565758595a636465666768696a737475767778797a82838485868788898a92939495969798999aa2a3a4a5a6a7a8a9aab2b3b4b5b6b7b8b9bac2c3c4c5c6c7c8c9cad2d3d4d5d6d7d8d9dae2e3e4e5e6e7e8e9eaf2f3f4f5f6f7f8f9faffda000c03010002110311003f00ddafc3cfe700a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002800a002803ffd9', '2026-12-27 06:04:41.937939+00');
INSERT INTO spinslip.import_matches VALUES (1, 2, '7fff89bc-85c6-54ce-9cf2-b9d5b1beabd5', '0c1ce917-92eb-5810-9078-a9c6e24cabaf', 'spotify_extended');
INSERT INTO spinslip.imports OVERRIDING SYSTEM VALUE VALUES (1, 1, 'lastfm.csv', 'lastfm_csv_uts', '\xf2c0d3a6f023605f7eda7baa6b412c26443f2433be2da1249980722d4dfcc51a', '2026-12-27 06:04:40.069103+00', '2026-12-27 06:04:40.15019+00');
INSERT INTO spinslip.imports OVERRIDING SYSTEM VALUE VALUES (1, 2, 'spotify.json', 'spotify_extended', '\xa017d81f49c5ec483a07df9dcdb0f1230c493b8bf836586f11ca53fff467320f', '2026-12-27 06:04:40.423569+00', '2026-12-27 06:04:40.509463+00');
INSERT INTO spinslip.imports OVERRIDING SYSTEM VALUE VALUES (2, 3, 'side-b.jsonl', 'spinslip', '\xcf39682498b2b8461154ae1a1f29b3306ed48990dbde33d66f5cdda957afcb2a', '2026-12-27 06:04:40.74054+00', '2026-12-27 06:04:40.800035+00');
INSERT INTO spinslip.installation VALUES (true, '4aguyPZkaU7LeirANSu0XclCVj4jPNE0X9CGnN8Uyt37Ap7DAErFuytRLNXxIuXh', '2026-12-27 06:04:37.713686+00', NULL, 'http://127.0.0.1:44179');
INSERT INTO spinslip.migrations VALUES (1, 'initial', '2026-12-27 06:04:37.402834+00', true, '\x1c1e7bdd89a0422c90cce0d4ed36f86f796a3ea24b6299c277fd6e78929a47da9bf6b1f84b1b43cf138464b3147e8f32', 114948287);
INSERT INTO spinslip.migrations VALUES (2, 'now playing and covers', '2026-12-27 06:04:37.52808+00', true, '\x234de752a4ec7c9b97b842f464aebcd549d0f90a73fb43241331ae9687593f2eb6c3d990c5cf75ce7f77d425df1131b5', 14439870);
INSERT INTO spinslip.migrations VALUES (3, 'owner passes', '2026-12-27 06:04:37.543501+00', true, '\xc04b641e977965646d742009dce2ae7907ce176498d64f9ca805b61cdc555330d87621affc2c221910addacca55ffdda', 12507699);
INSERT INTO spinslip.migrations VALUES (4, 'players', '2026-12-27 06:04:37.564068+00', true, '\xd1cbe828ec27ee6d3e32e5edc2618ff7c92c51725c92e20bed70430290bd879ad328e078b1ea1725c25cfca6f84323be', 11824140);
INSERT INTO spinslip.migrations VALUES (5, 'imports', '2026-12-27 06:04:37.588092+00', true, '\xf4f0cb7452e1b3d09a6384f1ef3e83d3952dc997f0d1d5da70fbefac7d627cef7d45d157217efa7b5d100ff1fbe1f54f', 27952282);
INSERT INTO spinslip.migrations VALUES (6, 'totals', '2026-12-27 06:04:37.620024+00', true, '\x2aa40e78edce924a5c57de86f71f8fdbe618ffe098e8ec93b9479354e915c75543b9ab1853cc03ad8f62510d3670013f', 48048373);
INSERT INTO spinslip.now_playing VALUES (1, '2999-01-01 00:00:00+00', NULL, 'Still Playing', 'Tessel-9', 'Grid Hymns', NULL, NULL, NULL, NULL);
INSERT INTO spinslip.owner_passes VALUES ('\x8b29a9866e6168b1bc01d62ac3d35bd561ac4bbb6640384b99faade2745884f1', 'link', '2999-01-01 00:00:00+00');
INSERT INTO spinslip.owner_passes VALUES ('\x02142b0f3a70b32d18b41e2635b07522ce1d9e82e758f404cf2bcacf0cf60c71', 'session', '2999-01-01 00:00:00+00');
INSERT INTO spinslip.plays VALUES (1, '2023-03-01 12:05:00+00', 3925687703686715617, 1, '7fff89bc-85c6-54ce-9cf2-b9d5b1beabd5', NULL, false, 'lastfm_export', 'In Both Files', 'The Velmor Kites', 'Salt Almanac', NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2023-03-01 12:00:00+00', -1195212658003707198, 1, 'f95279af-63b2-54e8-9cb2-2f6b44af101f', NULL, false, 'lastfm_export', 'Paper Harbour', 'The Velmor Kites', 'Salt Almanac', NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2023-03-03 08:56:40+00', 7136240577353769163, 2, '6975aea4-cd2d-503b-8a58-631c686c1477', NULL, false, 'spotify_extended', 'Only Streamed', 'The Velmor Kites', 'Salt Almanac', NULL, NULL, 'https://open.spotify.com/track/0000000000OnlyStreamed', NULL, 200000);
INSERT INTO spinslip.plays VALUES (2, '2022-05-01 08:00:00+00', -2806864736111985140, 3, '00000000-0000-0000-0000-00000000001e', NULL, false, 'koito', 'Restored', 'The Harbour Lights', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (2, '2022-05-02 08:00:00+00', 0, 3, '00000000-0000-0000-0000-00000000001f', NULL, true, 'ingest', '', '', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-01 10:00:00.123456+00', 3955902586378201782, NULL, '00000000-0000-0000-0000-000000000001', 201000, false, 'ingest', 'Low Tide', 'The Harbour Lights', 'Salt', 'i.1', 'http://127.0.0.1:38841/cover.png', 'https://example.com/low-tide', 'ZZAAA2400001', NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-01 11:00:00+00', -7845168912060478169, NULL, '00000000-0000-0000-0000-000000000002', NULL, false, 'ingest', 'Twins', 'The Harbour Lights', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-01 11:00:00.03+00', -7845168912060478169, NULL, '00000000-0000-0000-0000-000000000003', NULL, false, 'ingest', 'Twins', 'The Harbour Lights', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-01 23:59:59.99+00', -7845168912060478169, NULL, '00000000-0000-0000-0000-000000000004', NULL, false, 'ingest', 'Twins', 'The Harbour Lights', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-02 00:00:00.02+00', -7845168912060478169, NULL, '00000000-0000-0000-0000-000000000005', NULL, false, 'ingest', 'Twins', 'The Harbour Lights', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-02 13:00:00+00', 6065404030228872318, NULL, '00000000-0000-0000-0000-000000000008', NULL, false, 'ingest', 'LOW TIDE', 'THE HARBOUR LIGHTS', 'SALT', NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-02 14:00:00+00', 3955902586378201782, NULL, '00000000-0000-0000-0000-000000000009', 201000, false, 'ingest', 'Low Tide', 'The Harbour Lights', 'Salt', 'i.1', 'http://127.0.0.1:38841/cover.png', 'https://example.com/low-tide', 'ZZAAA2400001', NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-02 15:00:00+00', -5245647649570681885, NULL, '00000000-0000-0000-0000-00000000000a', NULL, false, 'ingest', '雨のち電車 "It''s" <b> \ 🌊', '灯台ネズミ', NULL, NULL, NULL, 'musicKit://1', NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-03 00:00:00+00', 2864555401439928900, NULL, '72e5a7a0-b587-59d9-b471-9157a23066ea', 237000, false, 'listenbrainz', 'Vinterlykt', 'Ånna Drevsjø', 'Tidlig', NULL, NULL, 'https://example.com/tidlig', 'ZZAAA2400002', NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-04 00:00:00+00', -5109695424173303378, NULL, '8ee43166-1773-593b-b562-2f38c4421ec2', 95000, false, 'lastfm', 'Hymn #9', 'Tessel-9', 'Grid Hymns', NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (2, '2024-02-01 00:00:00+00', -6822778982463675161, NULL, '00000000-0000-0000-0000-000000000001', NULL, false, 'ingest', 'Flip', 'The Harbour Lights', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-02 12:00:00+00', 0, NULL, '00000000-0000-0000-0000-000000000006', NULL, true, 'ingest', '', '', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-02 12:00:00.03+00', 0, NULL, '00000000-0000-0000-0000-000000000007', NULL, true, 'ingest', '', '', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2023-03-02 12:00:00+00', 0, NULL, '1c3edb0d-6e90-54b5-8469-7cd3f1fc97da', NULL, true, 'lastfm_export', '', '', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-03 00:10:00+00', 0, NULL, '334ed07e-fc31-519a-a796-efd9dee9d077', NULL, true, 'listenbrainz', '', '', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.plays VALUES (1, '2024-01-20 00:00:00+00', 6195899613256023923, NULL, '00000000-0000-0000-0000-000000000014', NULL, false, 'ingest', 'Replayed', 'The Harbour Lights', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO spinslip.rejected_batches VALUES (1, 'b0e5779e-30ce-4529-a409-9d1a0fd559a1', '\x3fdc179348263921c7b5168a04fc870aa37070f62b06a8629db65a2cad2cdfe8', '\x7b22706c617973223a205b7b226964223a202230303030303030302d303030302d303030302d303030302d303030303030303030303136222c20227469746c65223a202252657363756564222c2022617274697374223a202254686520486172626f7572204c6967687473222c20227365656e5f6174223a2022323032342d30312d32325430303a30303a30305a227d2c207b226964223a202230303030303030302d303030302d303030302d303030302d303030303030303030303137222c20227469746c65223a2022222c2022617274697374223a202254686520486172626f7572204c6967687473222c20227365656e5f6174223a2022323032342d30312d30355430303a30303a30305a227d5d7d', 'plays[1].title must not be empty', '2026-12-27 06:04:41.069224+00', NULL);
INSERT INTO spinslip.rejected_batches VALUES (1, 'b5b6639e-df33-4cbd-a627-916b26ce62aa', '\xc46aaaf61455be26eaf85ad86e2c479032636974196b7fe05c720e2925e8a6c7', '\x7b22706c617973223a5b7b22616c62756d223a225469646c6967222c22617274697374223a22222c22617274776f726b5f75726c223a6e756c6c2c226475726174696f6e5f6d73223a6e756c6c2c226964223a2264343865383934372d356630382d353036612d396136352d323266636332303930343032222c2269737263223a6e756c6c2c226f726967696e616c223a227b5c226c697374656e65645f61745c223a20313730343439393230302c205c22747261636b5f6d657461646174615c223a207b5c226172746973745f6e616d655c223a205c225c222c205c2272656c656173655f6e616d655c223a205c225469646c69675c222c205c226164646974696f6e616c5f696e666f5c223a207b7d2c205c22747261636b5f6e616d655c223a205c22526164696f5c227d7d222c227365656e5f6174223a22323032342d30312d30365430303a30303a30305a222c227469746c65223a22526164696f222c22747261636b5f6964223a6e756c6c2c2275726c223a6e756c6c7d2c7b22616c62756d223a225469646c6967222c22617274697374223a22222c22617274776f726b5f75726c223a6e756c6c2c226475726174696f6e5f6d73223a6e756c6c2c226964223a2235643465333333362d366332362d356363642d613134382d323234356466313037663737222c2269737263223a6e756c6c2c226f726967696e616c223a227b5c226c697374656e65645f61745c223a20313730343538353630302c205c22747261636b5f6d657461646174615c223a207b5c226172746973745f6e616d655c223a205c225c222c205c2272656c656173655f6e616d655c223a205c225469646c69675c222c205c226164646974696f6e616c5f696e666f5c223a207b7d2c205c22747261636b5f6e616d655c223a205c224d6f726520526164696f5c227d7d222c227365656e5f6174223a22323032342d30312d30375430303a30303a30305a222c227469746c65223a224d6f726520526164696f222c22747261636b5f6964223a6e756c6c2c2275726c223a6e756c6c7d5d7d', 'plays[0].artist must not be empty (sent through the listenbrainz API)', '2026-12-27 06:04:41.134505+00', NULL);
INSERT INTO spinslip.rejected_batches VALUES (1, 'c178bf69-6c4a-45b9-b5c8-5f1453f41062', '\xd6173501d287d1fb0ed2a742527e02d1a73efe3e8a2e75a1ed2493c5ea3b5036', '\x7b22706c617973223a205b7b226964223a202230303030303030302d303030302d303030302d303030302d303030303030303030303134222c20227469746c65223a20225265706c61796564222c2022617274697374223a202254686520486172626f7572204c6967687473222c20227365656e5f6174223a2022323032342d30312d32305430303a30303a30305a227d2c207b226964223a202230303030303030302d303030302d303030302d303030302d303030303030303030303135222c20227469746c65223a2022222c2022617274697374223a202254686520486172626f7572204c6967687473222c20227365656e5f6174223a2022323032342d30312d30355430303a30303a30305a227d5d7d', 'plays[1].title must not be empty', '2026-12-27 06:04:41.026392+00', '2026-12-27 06:04:41.852679+00');
INSERT INTO spinslip.song_stats VALUES (2, '\xc43b3f4c323ccdeee00c8bc21e6b4d2736204f38b8d4dfc82ceabf7241568edc', 'i.30', 'Restored', 'The Harbour Lights', NULL, 30, NULL, '2026-12-27 06:04:40.762963+00', 3);
INSERT INTO spinslip.song_stats VALUES (1, '\x5bd4387fad472efbbe11240815f592300f118a2e2e699ce2ed6325b84c28d022', 'i.1', 'Low Tide', 'The Harbour Lights', 'Salt', 1, '2024-01-02 14:00:00+00', '2026-12-27 06:04:40.919533+00', NULL);
INSERT INTO spinslip.song_stats VALUES (1, '\x65973ad258370d28379aa6a5768c210266114e0ea195857a7c3934ab0368ec33', 'i.2', 'Twins', 'The Harbour Lights', NULL, 2, NULL, '2026-12-27 06:04:40.919533+00', NULL);
INSERT INTO spinslip.song_stats VALUES (2, '\x5bd4387fad472efbbe11240815f592300f118a2e2e699ce2ed6325b84c28d022', 'i.1', 'Flip', 'The Harbour Lights', NULL, 1, NULL, '2026-12-27 06:04:40.995518+00', NULL);
INSERT INTO spinslip.tokens VALUES (1, 'e1c8c702-d943-4c40-b1e4-26aca249d4ce', 'old player', '\xa2a7fd48fdc5e95c177bce731c0e2689b0c8ff1f69d85458aa4bebb678b94242', '2026-12-27 06:04:38.547973+00', '2026-12-27 06:04:39.149044+00', NULL, '\x26f4994106c7dfdbc685878fbe8822d7ca4d65695b02dcf9a299af55bae97f7b', '08e487e3e278d68e8c47e8120acb4906');
INSERT INTO spinslip.tokens VALUES (1, 'e712715c-f2b4-4705-b58b-ea49f5564e26', 'phone', '\x117860a40c5615f9a7f651d79c87a9aa4b1ebf46cc3b5f88918f736cdfc1f6a5', '2026-12-27 06:04:39.096795+00', '2026-12-27 06:04:39.463803+00', NULL, '\x814b59fff37305fabbff41dbecdafce7382b093cbf4c5f688af966de62954848', NULL);
INSERT INTO spinslip.tokens VALUES (2, 'ead76db3-0c95-47d4-9e8c-da6d9681a7de', 'laptop', '\x622c8484f96379f4dd569523a35d4d4caee9e828324c4e5c2e82f51a752c08c3', '2026-12-27 06:04:38.695905+00', '2026-12-27 06:04:40.987538+00', NULL, '\xdb57aff03fe9dffd9186a45841c9ac7b38c271bcf0578492017dc78b086828bf', NULL);
INSERT INTO spinslip.tokens VALUES (1, '16b989d8-e247-4959-8a13-f53b3ebd144f', 'phone', '\xa63408d43315f088ff01de82fdd1c83cfbb17675c671492836fdc7e54efcd81a', '2026-12-27 06:04:38.409204+00', '2026-12-27 06:04:40.899564+00', '2999-01-01 00:00:00+00', '\xd48ee5a06a88d46a74445d45577b12d11d8c7a4545cd63f3f643fe2ea7fd1a8b', NULL);
INSERT INTO spinslip.totals VALUES (1, 8535049880134983737, -4503569136212213356, 1, 2, DEFAULT, false, 'Hymn #9', 'Tessel-9');
INSERT INTO spinslip.totals VALUES (1, -1617417948467951834, 5575452345879979366, 2, 2, DEFAULT, false, 'Twins', 'The Harbour Lights');
INSERT INTO spinslip.totals VALUES (1, -495422270125071228, -4996104635425337973, 1, 0, DEFAULT, false, 'Tessel-9', NULL);
INSERT INTO spinslip.totals VALUES (1, -6180015019159538593, 1511877273636417264, 1, 2, DEFAULT, false, 'In Both Files', 'The Velmor Kites');
INSERT INTO spinslip.totals VALUES (1, 8229041954389934925, -1800296577297615805, 1, 2, DEFAULT, false, 'Only Streamed', 'The Velmor Kites');
INSERT INTO spinslip.totals VALUES (1, 5402391726853766558, 5060492915337978335, 3, 1, DEFAULT, false, 'Salt Almanac', 'The Velmor Kites');
INSERT INTO spinslip.totals VALUES (1, 9073550854514139611, -3549249604990717517, 1, 1, DEFAULT, false, 'Grid Hymns', 'Tessel-9');
INSERT INTO spinslip.totals VALUES (1, -3032836314034128096, -3029516674271117658, 3, 0, DEFAULT, false, 'The Velmor Kites', NULL);
INSERT INTO spinslip.totals VALUES (1, 2598616479180725761, -5713867311254400799, 1, 2, DEFAULT, false, 'Vinterlykt', 'Ånna Drevsjø');
INSERT INTO spinslip.totals VALUES (1, -7697069324031627195, -1056521727625600389, 2, 0, DEFAULT, false, 'Ånna Drevsjø', NULL);
INSERT INTO spinslip.totals VALUES (1, 2498874883527911030, 5576190729287244185, 2, 1, DEFAULT, false, 'Tidlig', 'Ånna Drevsjø');
INSERT INTO spinslip.totals VALUES (1, 2090624980202044639, -2843997603466849033, 1, 2, DEFAULT, false, 'Deleted Listen', 'Ånna Drevsjø');
INSERT INTO spinslip.totals VALUES (1, 3756083485100195219, 3756083485100195219, 1, 0, DEFAULT, false, '灯台ネズミ', NULL);
INSERT INTO spinslip.totals VALUES (1, 3961096801537950244, -1372079464833717643, 1, 2, DEFAULT, false, 'Paper Harbour', 'The Velmor Kites');
INSERT INTO spinslip.totals VALUES (1, 8883275646607378271, 8964325215394396456, 1, 2, DEFAULT, false, '雨のち電車 "It''s" <b> \ 🌊', '灯台ネズミ');
INSERT INTO spinslip.totals VALUES (1, -1020870324971747783, 3711803892740977559, 1, 0, DEFAULT, true, 'THE HARBOUR LIGHTS', NULL);
INSERT INTO spinslip.totals VALUES (1, 2651378322506681510, 3711803892740977559, 4, 0, DEFAULT, true, 'The Harbour Lights', NULL);
INSERT INTO spinslip.totals VALUES (1, -7600909598950646081, -7518476708458106995, 1, 2, DEFAULT, true, 'LOW TIDE', 'THE HARBOUR LIGHTS');
INSERT INTO spinslip.totals VALUES (1, 4433107720295043482, -4996013827374917790, 2, 1, DEFAULT, true, 'Salt', 'The Harbour Lights');
INSERT INTO spinslip.totals VALUES (1, -7169012829711525754, -7518476708458106995, 2, 2, DEFAULT, true, 'Low Tide', 'The Harbour Lights');
INSERT INTO spinslip.totals VALUES (1, -2390886107454972252, -4996013827374917790, 1, 1, DEFAULT, true, 'SALT', 'THE HARBOUR LIGHTS');
SELECT pg_catalog.setval('spinslip.accounts_id_seq', 2, true);
SELECT pg_catalog.setval('spinslip.changed_days_id_seq', 13, true);
SELECT pg_catalog.setval('spinslip.imports_id_seq', 3, true);
ALTER TABLE ONLY spinslip.accounts
    ADD CONSTRAINT accounts_name_key UNIQUE (name);
ALTER TABLE ONLY spinslip.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY spinslip.changed_days
    ADD CONSTRAINT changed_days_pkey PRIMARY KEY (account_id, day, id);
ALTER TABLE ONLY spinslip.counted_days
    ADD CONSTRAINT counted_days_pkey PRIMARY KEY (account_id, day);
ALTER TABLE ONLY spinslip.covers
    ADD CONSTRAINT covers_pkey PRIMARY KEY (account_id, url_sha256);
ALTER TABLE ONLY spinslip.import_matches
    ADD CONSTRAINT import_matches_pkey PRIMARY KEY (account_id, source, play_id);
ALTER TABLE ONLY spinslip.imports
    ADD CONSTRAINT imports_pkey PRIMARY KEY (account_id, id);
ALTER TABLE ONLY spinslip.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY spinslip.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY spinslip.now_playing
    ADD CONSTRAINT now_playing_pkey PRIMARY KEY (account_id);
ALTER TABLE ONLY spinslip.owner_passes
    ADD CONSTRAINT owner_passes_pkey PRIMARY KEY (sha256);
ALTER TABLE ONLY spinslip.plays
    ADD CONSTRAINT plays_pkey PRIMARY KEY (account_id, id);
ALTER TABLE ONLY spinslip.rejected_batches
    ADD CONSTRAINT rejected_batches_account_id_body_sha256_key UNIQUE (account_id, body_sha256);
ALTER TABLE ONLY spinslip.rejected_batches
    ADD CONSTRAINT rejected_batches_pkey PRIMARY KEY (account_id, id);
ALTER TABLE ONLY spinslip.song_stats
    ADD CONSTRAINT song_stats_pkey PRIMARY KEY (account_id, track_id_sha256);
ALTER TABLE ONLY spinslip.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (account_id, id);
ALTER TABLE ONLY spinslip.tokens
    ADD CONSTRAINT tokens_session_sha256_key UNIQUE (session_sha256);
ALTER TABLE ONLY spinslip.tokens
    ADD CONSTRAINT tokens_sha256_key UNIQUE (sha256);
ALTER TABLE ONLY spinslip.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (account_id, key);
CREATE INDEX plays_by_time ON spinslip.plays USING btree (account_id, seen_at, id) WHERE (NOT deleted);
CREATE INDEX totals_by_name ON spinslip.totals USING btree (account_id, folded_key);
CREATE INDEX totals_by_rank ON spinslip.totals USING btree (account_id, kind, has_twins, magnitude);
ALTER TABLE ONLY spinslip.covers
    ADD CONSTRAINT covers_account_id_fkey FOREIGN KEY (account_id) REFERENCES spinslip.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY spinslip.imports
    ADD CONSTRAINT imports_account_id_fkey FOREIGN KEY (account_id) REFERENCES spinslip.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY spinslip.now_playing
    ADD CONSTRAINT now_playing_account_id_fkey FOREIGN KEY (account_id) REFERENCES spinslip.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY spinslip.rejected_batches
    ADD CONSTRAINT rejected_batches_account_id_fkey FOREIGN KEY (account_id) REFERENCES spinslip.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY spinslip.tokens
    ADD CONSTRAINT tokens_account_id_fkey FOREIGN KEY (account_id) REFERENCES spinslip.accounts(id) ON DELETE CASCADE;
