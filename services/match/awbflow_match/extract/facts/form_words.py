"""The titles and captions of trade papers. Case, accents, spaces and punctuation in them do not matter."""

# ruff: noqa: RUF001

from dataclasses import dataclass
from enum import Enum, auto

from awbflow.domain.decisions import PageKind
from awbflow_match.extract.vocabulary import each
from awbflow_match.page_facts import ReferenceKind, Role


class Field(Enum):
    ADDRESS = auto()
    """Captions a part of a party's name or address."""
    CONTACT = auto()
    """Stands among an address's lines, but is not one of them."""
    OTHER = auto()
    CONTINUED = auto()
    GREETING = auto()


@dataclass(frozen=True, slots=True)
class Meaning:
    kind: PageKind | None = None
    role: Role | None = None
    reference: ReferenceKind | None = None
    field: Field | None = None
    is_weak: bool = False
    """The word has other common uses, so it needs more to bear it out."""


_TITLES = {
    Meaning(PageKind.WAYBILL): each(
        "air waybill, waybill, airbill, AWB copy, air consignment note, lettre de transport, Luftfrachtbrief",
        "luchtvrachtbrief, guía aérea, conocimiento aéreo, conhecimento aéreo, carta de porte, lettera di vettura",
        "list przewozowy, konşimento, hava yük senedi, flygfraktsedel, luftfragtbrev, flyfraktbrev, lentorahtikirja",
        "consignment note, bill of lading, sea waybill, Konnossement, Frachtbrief, connaissement, lettre de voiture",
        "conocimiento de embarque, conhecimento de embarque, polizza di carico, vrachtbrief",
        "nákladní list, авианакладная, 空运单, 航空运单, 空運提單, 航空運送状, 항공화물운송장",
    ),
    Meaning(PageKind.WAYBILL, is_weak=True): each("CMR"),
    Meaning(PageKind.INVOICE, reference=ReferenceKind.INVOICE): each(
        "invoice, commercial invoice, proforma invoice, customs invoice, tax invoice, facture, facture commerciale",
        "facture proforma, Rechnung, Handelsrechnung, Proformarechnung, Zollrechnung, factura, factura comercial",
        "factura proforma, fatura, fatura comercial, fatura proforma, ticari fatura, faturası, nota fiscal, fattura",
        "fattura commerciale, fattura proforma, factuur, handelsfactuur, faktura, faktura VAT, faktura handlowa",
        "faktura eksportowa, faktura proforma, handelsfaktura, daňový doklad, lasku, kauppalasku, proformalasku",
        "numéro de facture, número de factura, número da fatura, numero fattura, numero della fattura",
        "τιμολόγιο, számla, счет-фактура, инвойс, hóa đơn, 发票, 發票, 請求書, インボイス, 상업송장, 인보이스",
    ),
    Meaning(PageKind.INVOICE, reference=ReferenceKind.OTHER): each(
        "credit note, debit note, Gutschrift, nota de crédito, nota di credito, creditnota, kreditnota, dobropis"
    ),
    Meaning(PageKind.PACKING_LIST, reference=ReferenceKind.OTHER): each(
        "packing list, packing slip, packing note, delivery note, dispatch note, despatch note, weight list",
        "liste de colisage, note de colisage, liste d'emballage, bon de livraison, bordereau de livraison",
        "bordereau d'expédition, Packliste, Packzettel, Lieferschein, paklijst, pakbon, lista de empaque, albarán",
        "lista de embalaje, lista de contenido, lista de bultos, nota de entrega, lista de embalagem, romaneio",
        "guia de remessa, distinta di imballaggio, lista di imballaggio, distinta colli, lista colli",
        "documento di trasporto, bolla di consegna, lista pakowa, list pakowy, lista pakunkowa, specyfikacja towaru",
        "çeki listesi, paketleme listesi, ambalaj listesi, irsaliye, packlista, packsedel, följesedel, pakkeliste",
        "pakliste, pakkliste, pakkseddel, følgeseddel, pakkausluettelo, pakkauslista, pakkalista, lähetysluettelo",
        "specyfikacja wysyłkowa, specyfikacja pakowania, csomagolási jegyzék, szállítólevél, κιβωτολόγιο",
        "Packstückliste, Verpackungsliste, Kolliliste, colisage, liste de colis, liste des colis, verpakkingslijst",
        "relación de contenido, relación de bultos, lista de empaquetado, nota de empaque, lista di imballo",
        "distinta di imballo, distinta imballaggio, lista d'imballaggio, distinta dei colli, lista dei colli",
        "elenco colli, elenco dei colli, lista de volumes, lista de conteúdo, δελτίο αποστολής, λίστα συσκευασίας",
        "balicí list, dodací list, упаковочный лист, 装箱单, 裝箱單, 梱包明細, パッキングリスト, 納品書, 포장명세서",
    ),
    Meaning(PageKind.CCD): each("cargo control document, document de contrôle du fret, A8A"),
    Meaning(PageKind.LABEL): each("shipping label"),
    Meaning(PageKind.CERTIFICATE): each(
        "certificate of origin, certificate of analysis, certificate of conformity, certificate of conformance",
        "certificate of compliance, certification of origin, health certificate, phytosanitary certificate",
        "declaration of conformity, test report, inspection report, certificat d'origine, certificat d'analyse",
        "certificat de conformité, déclaration de conformité, Ursprungszeugnis, Analysenzertifikat, Prüfzeugnis",
        "Werkszeugnis, Gesundheitszeugnis, Konformitätserklärung, certificado de origen, certificado de origem",
        "certificado de análisis, declaración de conformidad, declaração de conformidade, certificato di origine",
        "certificato d'origine, dichiarazione di conformità, certificaat van oorsprong, conformiteitsverklaring",
        "świadectwo pochodzenia, deklaracja zgodności, menşe şahadetnamesi, menşe belgesi, uygunluk belgesi",
        "uygunluk beyanı, ursprungsintyg, opprinnelsesbevis, alkuperätodistus, osvědčení o původu",
        "bulletin d'analyse, rapport d'essai, Prüfbericht, boletín de análisis, laudo de análise, boletim de análise",
        "Ursprungserklärung, Ursprungsnachweis, Herkunftsnachweis, oorsprongsverklaring, πιστοποιητικό",
        "prohlášení o shodě, 产地证, 產地證, 分析证书, 分析証明書, 原産地証明, 원산지증명서",
    ),
    Meaning(PageKind.CERTIFICATE, is_weak=True): each(
        "certificate, certificat, certificado, certificato, certificaat, certifikat, certyfikat, Zertifikat, Zeugnis",
        "Bescheinigung, attestation, świadectwo, sertifika, sertifikası, sertifikat, intyg, todistus, osvědčení",
        "сертификат, 证书, 证明, 證書, 證明, 証明書, 증명서, 성적서",
    ),
    Meaning(PageKind.SAFETY_SHEET): each(
        "safety data sheet, MSDS, fiche de données de sécurité, fiche signalétique, Sicherheitsdatenblatt",
        "datos de seguridad, hoja de seguridad, dati di sicurezza, scheda di sicurezza, dados de segurança, FISPQ",
        "veiligheidsinformatieblad, veiligheidsblad, karta charakterystyki, güvenlik bilgi formu, säkerhetsdatablad",
        "sikkerhedsdatablad, sikkerhetsdatablad, käyttöturvallisuustiedote, bezpečnostní list, паспорт безопасности",
        "安全技术说明书, 安全数据表, 安全資料表, 安全データシート, 안전보건자료",
    ),
    Meaning(PageKind.DECLARATION): each(
        "customs entry, entry summary, customs form, single administrative document",
        "customs declaration, export declaration, import declaration, shipper's declaration, supplier's declaration",
        "dangerous goods declaration, declaration for dangerous goods, export accompanying document",
        "déclaration en douane, déclaration d'exportation, déclaration de l'expéditeur, Zollanmeldung, Zollerklärung",
        "Zollinhaltserklärung, Ausfuhranmeldung, Ausfuhrbegleitdokument, Gefahrguterklärung, Versendererklärung",
        "Lieferantenerklärung, declaración de aduana, declaración aduanera, dichiarazione doganale, douaneaangifte",
        "declaração aduaneira, douaneverklaring, uitvoeraangifte, zgłoszenie celne, deklaracja celna, tulli-ilmoitus",
        "gümrük beyannamesi, tulldeklaration, tolddeklaration, tolldeklarasjon, celní prohlášení",
        "报关单, 報關單, 申告書, 신고서",
    ),
    Meaning(PageKind.DECLARATION, is_weak=True): each(
        "declaration, Erklärung, declaración, dichiarazione, declaração, verklaring, deklaracja, oświadczenie",
        "beyanname, beyanı, deklaration, erklæring, prohlášení, декларация, 声明",
    ),
    Meaning(PageKind.STATEMENT): each(
        "statement of account, account statement, monthly statement",
        "daily report, release report, end of day report",
        "shipment summary, relevé de compte, Kontoauszug, estado de cuenta, extracto de cuenta",
        "estratto conto, extrato de conta, rekeningoverzicht, wyciąg z konta, hesap ekstresi, hesap özeti",
        "kontoutdrag, kontoudtog, kontoutskrift, tiliote, výpis z účtu, 对账单, 對帳單",
    ),
    Meaning(PageKind.STATEMENT, is_weak=True): each("statement, relevé"),
    Meaning(PageKind.MANIFEST): each(
        "cargo manifest, shipping manifest, house manifest, consolidation manifest, consol manifest, master manifest",
        "air freight manifest, flight manifest, HAWB manifest, house air waybill manifest, consolidation list",
        "manifeste de fret, manifeste de groupage, manifiesto de carga, manifesto de carga, manifesto di carico",
        "Ladeliste, Frachtmanifest, Sammelladungsmanifest, Bordero, ladingsmanifest, kargo manifestosu",
        "舱单, 艙單, 分单清单, 積荷目録, マニフェスト, 적하목록",
    ),
    Meaning(PageKind.MANIFEST, is_weak=True): each("manifest, manifeste, manifiesto, manifesto"),
    Meaning(PageKind.LETTER): each(
        "fax cover, cover sheet, cover letter, covering letter, fax message, fax transmission, facsimile transmission",
        "letter of instruction, letter of authorization, page de garde, Faxdeckblatt, Deckblatt, Begleitschreiben",
        "portada de fax, copertina fax, folha de rosto, voorblad, strona tytułowa, faks kapak, försättsblad, 送付状",
    ),
    Meaning(PageKind.LETTER, field=Field.CONTACT, is_weak=True): each(
        "fax, faks, telefax, facsimile, télécopie, memo, memorandum, 传真, 傳真, 팩스"
    ),
    Meaning(PageKind.CONDITIONS, is_weak=True): each(
        "terms and conditions, terms & conditions, conditions of sale, conditions of contract, conditions of carriage",
        "general conditions, general terms, terms of business, conditions générales, conditions de vente, AGB",
        "Geschäftsbedingungen, Verkaufsbedingungen, condiciones generales, condiciones de venta",
        "términos y condiciones, condizioni generali, condizioni di vendita, condições gerais, condições de venda",
        "termos e condições, algemene voorwaarden, verkoopvoorwaarden, ogólne warunki, warunki sprzedaży",
        "satış koşulları, satış şartları, genel şartlar, allmänna villkor, försäljningsvillkor, salgsbetingelser",
        "Lieferbedingungen, términos de venta, termini e condizioni, leveringsvoorwaarden, όροι πώλησης",
        "salgs- og leveringsbetingelser, myyntiehdot, obchodní podmínky, 销售条款, 取引条件, 約款, 약관",
    ),
}

_ROLES = {
    Meaning(role=Role.SHIPPER): each(
        "shipper, exporter, sender, consignor, ship from, shipped from, goods consigned from",
        "expéditeur, exportateur, Absender, Versender",
        "Exporteur, Ausführer, remitente, expedidor, exportador, embarcador, remetente, mittente, speditore",
        "esportatore, afzender, verzender, nadawca, eksporter, gönderen, gönderici, ihracatçı, avsändare, exportör",
        "afsender, avsender, eksportør, lähettäjä, viejä, odesílatel, vývozce, отправитель, грузоотправитель",
        "Verlader, chargeur, cargador, caricatore, αποστολέας, εξαγωγέας",
        "发货人, 發貨人, 寄件人, 发件人, 托运人, 出口商, 荷送人, 輸出者, 差出人, 송하인, 수출자, 발송인",
    ),
    Meaning(role=Role.SELLER): each(
        "seller, supplier, vendor, sold by, vendeur, fournisseur, Verkäufer, Lieferant, vendedor, proveedor",
        "fornecedor, venditore, fornitore, cedente, verkoper, leverancier, sprzedawca, sprzedający, dostawca, satıcı",
        "tedarikçi, säljare, leverantör, sælger, selger, leverandør, myyjä, toimittaja, dodavatel, prodávající",
        "πωλητής, продавец, поставщик, 卖方, 賣方, 供应商, 売主, 판매자, 공급자",
    ),
    Meaning(role=Role.CONSIGNEE): each(
        "consignee, ultimate consignee, consigned to, goods consigned to",
        "ship to, shipped to, deliver to, delivered to, recipient",
        "receiver, delivery address, shipping address, ship-to address, destinataire, livré à, livrer à, expédié à",
        "adresse de livraison, Empfänger, Warenempfänger, Lieferadresse, Lieferanschrift, Lieferung an, destinatario",
        "consignatario, enviar a, entregar a, dirección de entrega, dirección de envío, endereço de entrega",
        "morada de entrega, destinazione merce, indirizzo di consegna, luogo di consegna, geadresseerde, ontvanger",
        "afleveradres, leveringsadres, odbiorca, adres dostawy, alıcı, teslimat adresi, mottagare, leveransadress",
        "modtager, mottaker, leveringsadresse, vastaanottaja, toimitusosoite, příjemce, dodací adresa, получатель",
        "consignataire, expédier à, lieu de livraison, Versandadresse, Versand an, receptor, lugar de entrega",
        "enviar para, recebedor, local de entrega, consegnatario, consegnare a, spedire a, luogo di destinazione",
        "destinazione, bestemmeling, verzenden naar, verzenden aan, leveren aan, verzendadres",
        "παραλήπτης, τόπος παράδοσης, грузополучатель, 收货人, 收貨人, 收件人, 荷受人, 届け先, 納品先, 수하인, 수취인",
    ),
    Meaning(role=Role.BUYER): each(
        "buyer, importer, importer of record, purchaser, bill to, billed to, sold to, invoice to, invoiced to",
        "billing address, invoice address, acheteur, importateur, facturé à, facturer à, vendu à, Käufer, Importeur",
        "adresse de facturation, Rechnungsadresse, Rechnungsanschrift, Rechnungsempfänger, Rechnung an, comprador",
        "importador, facturar a, vendido a, faturar a, acquirente, importatore, cessionario, intestatario, koper",
        "factuuradres, nabywca, kupujący, ithalatçı, fatura adresi, köpare, importör, fakturaadress, fakturaadresse",
        "køber, kjøper, ostaja, laskutusosoite, odběratel, kupující, dovozce, покупатель",
        "αγοραστής, 买方, 買方, 进口商, 買主, 輸入者, 請求先, 구매자, 수입자",
    ),
    Meaning(role=Role.BUYER, is_weak=True): each(
        "customer, client, cliente, Kunde, klant, klient, müşteri, kund, asiakas, zákazník, Messrs, Spett.le, 客户"
    ),
    Meaning(role=Role.MAKER, is_weak=True): each(
        "manufacturer, manufactured by, producer, produced by, made by, maker, fabricant, producteur, Hersteller",
        "fabricante, productor, produtor, produttore, fabbricante, fabrikant, producent, üretici, imalatçı",
        "tillverkare, produsent, valmistaja, výrobce, производитель, 制造商, 生产商, 製造商, 製造者, 製造元, 제조자",
    ),
    Meaning(role=Role.AGENT, is_weak=True): each(
        "broker, customs broker, customs agent, clearing agent, agent, forwarder, freight forwarder, forwarding agent",
        "carrier, issuing carrier, notify, notify party, also notify, bank, bankers, bank details, insurer",
        "courtier, courtier en douane, commissionnaire, transitaire, transporteur, agent en douane, banque",
        "à notifier, Spediteur, Spedition, Zollagent, Zollmakler, Frachtführer, Bankverbindung, agente, banco",
        "agente de aduanas, agente aduanal, transitario, transportista, notificar a, despachante, transportador",
        "transportadora, spedizioniere, doganalista, vettore, banca, douane-expediteur",
        "douaneagent, vervoerder, agencja celna, agent celny, spedytor, przewoźnik, gümrük müşaviri, taşıyıcı",
        "nakliyeci, banka, tullombud, speditör, transportör, toldagent, huolitsija, pankki, dopravce, celní zástupce",
        "εκτελωνιστής, 通知人, 承运人, 报关行, 货代, 开户行, 通知先, 通関業者, 통지처, 관세사",
    ),
}

_REFERENCES = {
    Meaning(reference=ReferenceKind.INVOICE): each(
        "inv, invoices, fra, fact, fact.nr, fatt, fakt, τιμολογίου",
        "Rechnungsnummer, Rechnungs-Nr, Rech.-Nr, Rg.-Nr, Re.-Nr, factuurnummer, factuurnr, faktury",
        "fakturanummer, fakturanr, laskun numero, laskunumero, laskun nro, számlaszám, 송장번호",
    ),
    Meaning(reference=ReferenceKind.ORDER): each(
        "order, purchase order, sales order, customer order, your order, our order, PO, customer PO, commande",
        "bon de commande, Auftrag, Auftragsnummer, Auftrags-Nr, Bestellung, Bestellnummer, Bestell-Nr, pedido",
        "orden de compra, encomenda, ordem de compra, ordine, ordernummer, ordernr, bestelnummer, bestelling",
        "zamówienie, zamówienia, sipariş, ordre, ordrenummer, ordrenr, beställning, tilaus, tilausnumero",
        "objednávka, objednávky, заказ, 订单, 訂單, 注文番号, 주문번호",
    ),
    Meaning(reference=ReferenceKind.OTHER): each(
        "ref, reference, customer ref, customer reference, shipper's reference, shipper ref, export references",
        "contract, delivery no, Referenz, Ihr Zeichen, Unser Zeichen, Lieferscheinnummer, referencia, riferimento",
        "rif, referentie, kenmerk, referencja, referans, referens, referanse, viite, viitteenne, 合同号, 参考号",
    ),
}

_FIELDS = {
    Meaning(field=Field.ADDRESS): each(
        "name, company, company name, name and address, name & address, company name/address, address, street, city",
        "town, postal code, postcode, zip, country, country/territory, details, information, nom, nom et adresse",
        "société, raison sociale, adresse, ville, pays, Firma, Anschrift, Name und Anschrift, Ort, Land, nombre",
        "empresa, razón social, dirección, ciudad, país, nome, endereço, morada, cidade, ragione sociale, indirizzo",
        "città, paese, naam, adres, nazwa, unvan, namn, adress, navn, nimi, osoite, název, adresa",
        "名称, 名稱, 地址, 住所, 会社名, 상호, 주소",
    ),
    Meaning(field=Field.CONTACT): each(
        "tel, telephone, phone, mobile, Telefon, teléfono, telefone, telefoon, tlf, puh, e-mail, www, http, https",
        "contact, contact name, attn, attention, à l'attention, z. Hd, Ansprechpartner, contacto, t.a.v, origin ID",
        "VAT, tax ID, tax no, EORI, EIN, GST, GSTIN, TVA, SIRET, USt, USt-IdNr, Steuernummer, NIF, CIF, RFC, CNPJ",
        "P.IVA, partita IVA, BTW, KvK, NIP, REGON, vergi no, vergi dairesi, org.nr, CVR, Y-tunnus, IČO, DIČ",
        "account, acct, ABN, TIN no, IBAN, SWIFT, BIC, 电话, 電話, 联系人, 税号, 전화",
    ),
    Meaning(field=Field.OTHER): each(
        "date, dated, invoice date, order date, ship date, due date, Datum, Rechnungsdatum, factuurdatum, fakturadatum",
        "date de facture, fecha, fecha de factura, data, data fattura, data da fatura, data faktury, fatura tarihi",
        "tarih, dato, päivämäärä, invoice total, invoice value, invoice amount, total invoice, invoice currency",
        "total facture, montant facture, Rechnungsbetrag, total factura, totale fattura, factuurbedrag, total",
        "subtotal, amount, currency, terms, payment, incoterms, weight, gross weight, net weight, description, qty",
        "quantity, unit price, HS code, country of origin, country of destination, signature, remarks, désignation",
        "quantité, Bezeichnung, Beschreibung, Menge, descripción, cantidad, descrizione, quantità, descrição",
        "omschrijving, aantal, customer no, customer number, customer ID, Kundennummer, Kunden-Nr, same as",
        "bill sender, bill recipient, bill third party, 日期, 发票日期, 日付",
    ),
    Meaning(field=Field.CONTINUED): each(
        "continued, continuation, cont'd, cont, suite, Fortsetzung, Folgeseite, continuación, continuação, segue",
        "continua, seguito, vervolg, ciąg dalszy, devam, devamı, fortsättning, fortsat, fortsatt, forts, jatkuu",
        "pokračování, продолжение, 续页, 続き, 계속",
    ),
    Meaning(field=Field.GREETING): each(
        "dear, to whom it may concern, Madame Monsieur, cher Monsieur, chère Madame, Messieurs, sehr geehrte",
        "estimado, estimada, muy señores, egregi, egregio, gentili, gentile, prezado, prezada, exmos, geachte",
        "szanowni, szanowny, sayın yetkili, vážení, vážený, уважаемые, 尊敬的, 拝啓",
    ),
}

FORM_WORDS = _TITLES | _ROLES | _REFERENCES | _FIELDS

SHORT_CAPTIONS = {
    Role.SHIPPER: each("FROM, ORIGIN, VON, DE, DA, VAN, OD, FRAN, FRA, KIMDEN"),
    Role.CONSIGNEE: each("TO, AN, A, PARA, AAN, DO, DLA, TILL, TIL, KIME, SAYIN"),
}
"""Too common to look for anywhere but at the start of a line."""
