from playwright.sync_api import expect

PHONE = {"width": 375, "height": 700}
DESKTOP = {"width": 1280, "height": 800}
PILLS = '<a href="https://slimfast-keto.example/buy">here</a>'


def reading(page):
    return page.locator(".open article h1").first


def poll(page):
    """Have the page ask for news now, as it does when its tab comes to the front."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def press(page, key):
    """Press a key as a person would: once what is on screen has stood still for a moment."""
    expect(page.locator("[data-action=spam]")).not_to_have_attribute("aria-disabled", "true")
    page.keyboard.press(key)
