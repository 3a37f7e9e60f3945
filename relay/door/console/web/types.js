// The API's answers, as far as the page reads them. docs/openapi.json has them in full.

/**
 * @typedef {"viewer" | "operator" | "admin"} Role
 * @typedef {{name: string, role: Role, robots?: string[], since?: string}} Account
 * @typedef {{version: string, runtime: string, robotUrl?: string, robotsNeedToken: boolean, enrolledOnly?: boolean, transcriptDays: number}} Relay
 * @typedef {{account: Account, relay: Relay}} Session
 *
 * @typedef {object} Summary
 * @property {string} id
 * @property {string} name
 * @property {boolean} online
 * @property {string} state
 * @property {"ok" | "warning" | "fault" | "unknown"} health
 * @property {string} [problem]
 * @property {boolean} [plain]
 * @property {boolean} [enrolled]
 * @property {string} [model]
 * @property {string} [version]
 * @property {string[]} [groups]
 * @property {number} [roundTripMs]
 * @property {string} [lastSeen]
 *
 * @typedef {{name: string, celsius?: number, volts?: number}} Servo
 * @typedef {{problem: string, remedy?: string}} Fault
 * @typedef {{mode: string, backend?: string, faults?: Fault[], halted?: boolean, volume?: number, servos?: Servo[]}} Vitals
 *
 * @typedef {object} Live
 * @property {string[]} [features]
 * @property {string[]} [actions]
 * @property {Record<string, string[]>} [choices]
 * @property {Vitals} [vitals]
 * @property {{load?: number, signalDbm?: number}} [host]
 * @property {string} [controller]
 * @property {string[]} [watchers]
 * @typedef {Summary & Live} Detail
 *
 * @typedef {{roll: number, pitch: number, yaw: number}} Head
 * @typedef {Head & {x: number, y: number, z: number, bodyYaw: number, leftAntenna: number, rightAntenna: number}} Posture
 * @typedef {Posture & {at: number, facing: number}} Pose
 *
 * @typedef {{name: string, ms: number}} Stage
 * @typedef {object} Entry
 * @property {string} at
 * @property {string} kind
 * @property {string} [run]
 * @property {string} [text]
 * @property {string} [by]
 * @property {string} [args]
 * @property {string} [result]
 * @property {boolean} [failed]
 * @property {string} [picture]
 * @property {Stage[]} [stages]
 *
 * @typedef {{type: "robot", robot: Detail, steering?: boolean} | {type: "transcript", transcript?: Entry[]} |
 *   {type: "entry", entry: Entry} | {type: "pose", pose: Pose} | {type: "error", error: string}} FeedEvent
 * @typedef {{robot: string, status: string, message?: string, result?: Record<string, unknown>, image?: {mimeType: string, data: string}}} Outcome
 *
 * @typedef {{in: string, scope?: string, persona?: string}} Source
 * @typedef {{scope: string, settings: {key: string, value: unknown, from: Source, caveat?: string}[], own?: string[]}} Explanation
 * @typedef {{name: string, in: "built-in" | "file" | "console", values: Record<string, unknown>}} Persona
 *
 * @typedef {object} Context What a page is given.
 * @property {Session} session
 * @property {AbortSignal} signal Fires when the page is left.
 * @property {boolean} operates Whether the account may command robots.
 * @property {boolean} administers
 */

export {};
