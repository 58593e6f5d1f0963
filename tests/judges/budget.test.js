// A budget in tokens, as a real tokenizer counts them.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { Tiktoken } from "js-tiktoken/lite";
import o200k from "js-tiktoken/ranks/o200k_base";
import { REPOSITORY } from "../paths.js";
import { reads, User } from "./user.js";

const BUDGET = 20_000;
const SENTENCES = [
  "订单服务在提交事务之前会先锁定库存，如果库存不足就返回错误。",
  "这个函数负责读取配置文件，并把缺少的字段填上默认值。",
  "连接池的大小应当根据并发请求的数量来调整，否则会出现超时。",
  "测试失败的原因是缓存没有在用户注销之后清空。",
  "请注意，旧版本的接口将在下个季度停止维护，请尽快迁移。",
];

function inChinese(events) {
  const translate = (at) => (_, line) => `第${at}章第${line}节：${SENTENCES[(at + line) % SENTENCES.length]}\n`;
  return events.map((event, at) => ({ ...event, output: Array.from({ length: 60 }, translate(at)).join("") }));
}

/** The pinned Pi package is the nearest real code whose text does not change. */
function inRealCode(events) {
  const files = fs.globSync(`${REPOSITORY}/node_modules/@earendil-works/pi-coding-agent/dist/core/*.js`).sort();
  return events.map((event, at) => ({ ...event, output: fs.readFileSync(files[at], "utf8") }));
}

for (const [name, events] of Object.entries({ Chinese: inChinese(reads(40, 60)), code: inRealCode(reads(40)) })) {
  test(`old output in ${name} ends within a fifth of the budget, with no character split`, async (context) => {
    const flags = ["--budget", `${BUDGET}`, "--pin", "0", "--json"];
    const { stdout } = await new User(context).run(["compact", ...flags, "-"], [{ id: name, events }]);
    const outputs = JSON.parse(stdout).events.flatMap((event) => (event.type === "tool" ? event.output : []));
    const tokens = new Tiktoken(o200k).encode(outputs.join("\n")).length;

    assert.ok(Math.abs(tokens - BUDGET) < BUDGET / 5, `${tokens} tokens`);
    assert.ok(outputs.every((output) => output.isWellFormed() && !output.includes("\ufffd")));
  });
}
