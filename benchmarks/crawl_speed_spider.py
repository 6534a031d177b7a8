"""The baseline of crawl_speed.py: a Scrapy spider as its tutorial would have one written."""

import json
import sys
import time
from collections.abc import Iterator
from typing import Any

import scrapy
from scrapy.crawler import CrawlerProcess


class Cars(scrapy.Spider):
    name = "cars"

    async def start(self) -> Any:
        self.cars: list[dict[str, Any]] = []
        self.started = time.perf_counter(), time.process_time()
        yield scrapy.Request(self.url)

    def parse(self, response: Any) -> Iterator[Any]:
        for car in READERS[self.source](response):
            self.cars.append(car)
            yield car
        yield from response.follow_all(css="a[rel=next]")
        self.ended = time.perf_counter(), time.process_time()

    def closed(self, reason: str) -> None:
        wall, cpu = (end - start for start, end in zip(self.started, self.ended, strict=True))
        print(json.dumps({"wall": wall, "cpu": cpu, "prices": sum(car["price"] for car in self.cars)}))


def next_data(response: Any) -> Iterator[dict[str, Any]]:
    for row in json.loads(response.css("#__NEXT_DATA__::text").get())["props"]["pageProps"]["listings"]:
        yield {
            "id": row["id"],
            "url": response.urljoin(row["url"]),
            "price": row["price"]["priceRaw"],
            "make": row["vehicle"]["make"],
            "model": row["vehicle"]["model"],
            "trim": row["vehicle"]["modelVersionInput"],
            "year": int(row["tracking"]["firstRegistration"][3:]),
            "mileage": int(row["tracking"]["mileage"]),
            "fuel": row["vehicle"]["fuel"],
            "gearbox": row["vehicle"]["transmission"],
        }


def json_ld(response: Any) -> Iterator[dict[str, Any]]:
    for entry in json.loads(response.css("script[type='application/ld+json']::text").get())[
        "itemListElement"
    ]:
        car = entry["item"]
        yield {
            "id": car["url"].rpartition("/")[2],
            "url": response.urljoin(car["url"]),
            "price": car["offers"]["price"],
            "make": car["brand"]["name"],
            "model": car["model"],
            "trim": car["vehicleConfiguration"],
            "year": int(car["vehicleModelDate"]),
            "mileage": car["mileageFromOdometer"]["value"],
            "fuel": car["fuelType"],
            "gearbox": car["vehicleTransmission"],
        }


def cards(response: Any) -> Iterator[dict[str, Any]]:
    for card in response.css("div.result-item"):
        year, mileage, fuel, gearbox = card.css(".key-details__item::text").getall()
        yield {
            "id": card.attrib["adid"],
            "url": response.urljoin(card.css("a::attr(href)").get()),
            "price": int(card.css(".price--primary::text").get().lstrip("£").replace(",", "")),
            "make": card.attrib["make"],
            "model": card.attrib["model"],
            "trim": card.css(".result-item__variant::text").get(),
            "year": int(year),
            "mileage": int(mileage.split()[1].replace(",", "")),
            "fuel": fuel,
            "gearbox": gearbox,
        }


READERS = {"autoscout24": next_data, "schema-org": json_ld, "exchangeandmart": cards}

if __name__ == "__main__":
    settings = {"ROBOTSTXT_OBEY": True, "LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False}
    process = CrawlerProcess(settings)
    process.crawl(Cars, url=sys.argv[1], source=sys.argv[2])
    process.start()
