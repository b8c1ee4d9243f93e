// The book as a reader gets it: served by `gallery book --serve`, in Chromium.

import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const SUMMARY = readFileSync("book/SUMMARY.md", "utf8");
const PAGES = [...SUMMARY.matchAll(/\((\S+)\.md\)/g)].map(([, name]) => `${name}.html`);
const PHONE = { width: 375, height: 700 };

let server, browser, root;

before(async () => {
    const command = ["run", "--quiet", "-p", "gallery", "--", "book", "--serve", "--port", "0"];
    server = spawn("cargo", command, { stdio: ["ignore", "inherit", "pipe"] });
    for await (const line of createInterface(server.stderr)) {
        root = line.match(/http:\S+/)?.[0];
        if (root) break;
        console.error(line);
    }
    assert.match(root, /^http:\/\/127\.0\.0\.1:/);
    const executablePath = process.env.CHROMIUM ?? execSync("which chromium").toString().trim();
    const offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
    browser = await chromium.launch({ executablePath, args: [offline] });
});

after(async () => {
    server.kill();
    await browser?.close();
});

/** A page that notes every error, and every request for what is not the book's own. */
async function open(options = {}, own = root) {
    const page = await browser.newPage(options);
    const faults = [];
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url().startsWith(own) || faults.push(request.url()));
    page.on("requestfailed", (request) => {
        // Turning the page cancels the browser's own request for the icon.
        if (request.failure().errorText !== "net::ERR_ABORTED") faults.push(request.url());
    });
    page.on("response", (response) => response.status() >= 400 && faults.push(response.url()));
    return { page, faults };
}

for (const colorScheme of ["light", "dark"]) {
    test(`every page loads whole, and fits a phone, in the ${colorScheme}`, async () => {
        const { page, faults } = await open({ colorScheme, viewport: PHONE });
        assert.ok(PAGES.length > 20);
        for (const name of PAGES) {
            await page.goto(root + name);
            const found = await page.evaluate(() => ({
                brokenPictures: [...document.images].filter((it) => !it.naturalWidth).length,
                rawIncludes: document.querySelector("main").textContent.includes("{{#"),
                rawTables: [...document.querySelectorAll("main p")].some((it) =>
                    it.textContent.startsWith("|"),
                ),
                tooWide: document.documentElement.scrollWidth > window.innerWidth,
            }));
            assert.deepEqual(
                found,
                { brokenPictures: 0, rawIncludes: false, rawTables: false, tooWide: false },
                name,
            );
            assert.deepEqual(faults, [], name);
        }
    });
}

test("every link within the book finds its page and its heading", async () => {
    const { page } = await open();
    const [targets, links] = [new Set(), []];
    for (const name of PAGES) {
        await page.goto(root + name);
        const ids = await page.$$eval("[id]", (all) => all.map((it) => `#${it.id}`));
        for (const id of ["", ...ids]) targets.add(root + name + id);
        links.push(...(await page.$$eval("main a[href]", (all) => all.map((it) => it.href))));
    }
    const inside = links.filter((link) => link.startsWith(root));
    assert.ok(inside.length > 100);
    assert.deepEqual(
        inside.filter((link) => !targets.has(link)),
        [],
    );
});

test("a plot follows the book's theme, whatever the system's is", async () => {
    const { page } = await open({ colorScheme: "light" });
    await page.goto(root);
    const plot = page.locator("main img").first();
    const light = await plot.screenshot();
    await page.evaluate(() => localStorage.setItem("mdbook-theme", "navy"));
    await page.reload();
    const brightness = (png) =>
        page.evaluate(async (bytes) => {
            const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
            const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
            canvas.drawImage(image, 0, 0);
            return canvas.getImageData(image.width - 8, 8, 1, 1).data[0];
        }, Array.from(png));
    assert.ok((await brightness(light)) > 200);
    assert.ok((await brightness(await plot.screenshot())) < 60);
});

test("the viewer steps through a kernel, and shows what each request costs", async () => {
    const { page, faults } = await open();
    await page.goto(`${root}day61.html`);
    const [byRow, byElement] = await page.locator(".viewer").first().locator("section").all();
    assert.equal(
        await byRow.locator(".cost").innerText(),
        "32 sectors, with 6% of the bytes wanted.",
    );
    assert.equal(await byRow.locator(".sector").count(), 32);
    assert.equal(await byElement.locator(".sector").count(), 2);

    await byRow.getByLabel("Next request").click();
    assert.match(await byRow.locator(".place").innerText(), /^Request 2 of/);
    await byRow.locator(".lane").nth(3).locator("rect").first().hover();
    assert.equal(await byRow.locator(".detail").innerText(), "Thread 3 reads bytes 386 to 387.");
    await byRow.getByRole("slider").press("End");
    assert.match(await byRow.locator(".source").innerText(), /y\[i\] =/);
    await byRow.getByRole("slider").press("ArrowLeft");
    assert.equal(page.url(), `${root}day61.html`);

    await byElement.getByLabel("Kernel and warp").selectOption({ index: 2 });
    await byElement.getByRole("slider").press("End");
    assert.match(await byElement.locator(".cost").innerText(), /^32 atomics on 1 word/);
    assert.deepEqual(faults, []);
});

test("every day compares two steps, and each request is drawn as the simulator counted it", async () => {
    const { page, faults } = await open();
    const days = new Set();
    let mostConflicts = 0;
    for (const name of PAGES) {
        await page.goto(root + name);
        for (const viewer of await page.locator(".viewer").all()) {
            assert.equal(await viewer.locator("section").count(), 2, name);
            days.add(name.slice(0, 5));
            for (const { cost, sectors, turnsWaited } of await viewer.evaluate(everyRequest)) {
                const count = (noun) => Number(cost.match(`(\\d+) ${noun}`)?.[1] ?? 0);
                if (cost.includes("atomic")) continue;
                assert.deepEqual([sectors, turnsWaited], [count("sector"), count("bank conflict")]);
                mostConflicts = Math.max(mostConflicts, turnsWaited);
            }
        }
    }
    assert.ok(PAGES.every((name) => !name.startsWith("day") || days.has(name.slice(0, 5))));
    assert.equal(mostConflicts, 31);
    assert.deepEqual(faults, []);
});

/** Runs in the page, and presses every button of a viewer. */
function everyRequest(viewer) {
    const seen = [];
    for (const pane of viewer.querySelectorAll("section")) {
        const [choice, next] = [pane.querySelector("select"), pane.querySelectorAll("button")[1]];
        for (const option of choice.options) {
            option.selected = true;
            choice.dispatchEvent(new Event("change"));
            for (; ; next.click()) {
                const rows = [...pane.querySelectorAll(".waits")].map((it) => it.getAttribute("y"));
                seen.push({
                    cost: pane.querySelector(".cost").textContent,
                    sectors: pane.querySelectorAll(".sector").length,
                    turnsWaited: new Set(rows).size,
                });
                if (next.disabled) break;
            }
        }
    }
    return seen;
}

test("search and the viewer work from the files alone, with no server", async () => {
    const folder = `${pathToFileURL("target/book")}/`;
    const { page, faults } = await open({}, folder);
    await page.goto(`${folder}day61.html`);
    assert.ok((await page.locator(".viewer svg").count()) >= 2);
    await page.getByLabel("Toggle Searchbar").click();
    await page.keyboard.type("swizzle");
    await page.locator("#mdbook-searchresults a", { hasText: "tensor cores" }).first().waitFor();
    assert.deepEqual(faults, []);
});
