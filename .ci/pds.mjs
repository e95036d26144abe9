// The reference PDS and a PLC directory, on free loopback ports, until standard input closes.
// Arguments: a data folder, the port that DID documents name, and a name for the roll.
// PDS_PORT fixes the PDS's own port, so that it can come back at the same address.
import { randomBytes } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { PDS } from "@atproto/pds";
import plc from "@did-plc/server";

const [folder, publicPort, scenario] = process.argv.slice(2);
process.stdin.on("end", () => process.exit()).resume();

// Left alone, either server would listen on every interface.
async function serve(service, port = 0) {
  const { app } = service;
  const listen = app.listen;
  app.listen = () => listen.call(app, port, "127.0.0.1");
  const server = await service.start();
  return `http://127.0.0.1:${server.address().port}`;
}

const plcUrl = await serve(plc.PlcServer.create({ db: plc.Database.mock() }));
const pdsUrl = await serve(
  await PDS.fromEnv({
    hostname: "localhost",
    port: Number(publicPort),
    devMode: true,
    inviteRequired: false,
    serviceHandleDomains: [".test"],
    // The default would register each test account in the public directory.
    didPlcUrl: plcUrl,
    plcRotationKeyK256PrivateKeyHex: randomBytes(32).toString("hex"),
    dataDirectory: folder,
    blobstoreDiskLocation: join(folder, "blobs"),
    // The tests know this one, to sign tokens that have expired.
    jwtSecret: process.env.JWT_SECRET,
    adminPassword: randomBytes(16).toString("hex"),
  }),
  Number(process.env.PDS_PORT ?? 0),
);

appendFileSync(join(import.meta.dirname, "roll"), `${scenario}\n`);
console.log(pdsUrl, plcUrl);
